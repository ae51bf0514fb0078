/* What the user's patterns say about a function, and so how it is shown. */
#pragma once

#include "user/plan/model/plan.h"

struct selection {
	struct rule rule;
	const char *name;     /* the alias that a pattern asks for, or else the function's own */
	char type;	      /* as in a .sym file */
	bool was_untested[2]; /* a condition lacked its argument: in an open call, in a new one */
	unsigned script_line;
	const char *script;	   /* of a JavaScript function, or NULL */
	struct function *original; /* for a thunk that holds a copy of it */
};

static inline unsigned actions_of(const struct function *function)
{
	return function->selection->rule.actions;
}

/* The function that a call to this one is counted for. */
static inline struct function *function_shown(struct function *function)
{
	return function->selection->original ?: function;
}

/* Fills in function->selection. */
void selection_make(struct function *function);
/* Hides it if -P, -U or --no-libcall leaves it out. */
void selection_hide_unpatched(struct function *function);
/* Adds what the patterns say about the IFUNC in `definer` that an import leads to. */
void selection_match_definition(struct function *import, struct module *definer);
/* What the patterns say about one of a module's symbols, without making a function of it. */
unsigned module_symbol_actions(struct module *module, const char *name, bool is_import);
/* NULL if source lines are not wanted or not known. */
const char *module_source_file(struct module *module, uint64_t address, unsigned *line);
