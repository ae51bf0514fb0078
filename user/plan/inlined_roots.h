/* The inlined copies of -F functions. No call leads to them, so no probe sees them run. */
#pragma once

#include "user/plan/model/function_plan.h"

struct inlined_root {
	const struct function *function;
	unsigned copies;
};

struct inlined_roots {
	GArray *found;	       /* struct inlined_root */
	char *summary;	       /* NULL if none was found */
	GPtrArray *unsearched; /* sentences that say why there may be more */
};

/* It may take a second for each module that has a root and DWARF. */
struct inlined_roots inlined_roots_find(struct plan *plan);
void inlined_roots_clear(struct inlined_roots *roots);

/* Where the program inlined a function that has no symbol, as "in 2 places" for g_free(), or NULL.
 */
char *inlined_roots_without_symbol(struct plan *plan, const char *name);
