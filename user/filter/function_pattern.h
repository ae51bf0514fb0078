/*
 * A pattern for functions. Many names, such as main.main and Box::operator*, are also regular
 * expressions, and some are invalid ones. A text that is a function's name matches only that name.
 */
#pragma once

#include "user/base/error.h"
#include "user/filter/filter_options.h"

/* The names of one function. Each spelling is made when first needed. */
struct function_name {
	const char *symbol;
	const char *label;	 /* what views print if that is more than the name, or NULL */
	enum demangle_mode mode; /* in which it is printed */
	char *spellings[DEMANGLE_UFTRACE + 1];
};

void function_name_clear(struct function_name *name);
#define WITH_SPELLINGS __attribute__((cleanup(function_name_clear)))

struct function_pattern;
/* Fails only for an invalid expression that cannot be a function's name either. */
MUST_CHECK struct error *function_pattern_new(const char *text, enum match_type type,
					      struct function_pattern **out);
/* For a text that is known to be a name as it is printed. */
struct function_pattern *function_pattern_new_name(const char *name);
void function_pattern_free(struct function_pattern *pattern);

/* If the text is this name, makes it match as a name only, unless it matched as an expression. */
void function_pattern_learn(struct function_pattern *pattern, struct function_name *name);
bool function_pattern_matches(struct function_pattern *pattern, struct function_name *name);
bool function_pattern_is_name(const struct function_pattern *pattern);
/* See struct pattern_status. */
const char *function_pattern_remark(const struct function_pattern *pattern);
