/*
 * Finds every place where control can enter a function's code. A patch that replaces several
 * instructions crashes the target if anything jumps between them, so all doubts count as entries.
 */
#pragma once

#include "user/plan/sites/sweep.h"

/*
 * Sets is_target where jump tables, exceptions and other symbols lead. Returns false if the
 * function may have entries that cannot be found.
 */
bool entry_points_mark(struct sweep *sweep, struct module *module);
/* Searches the whole module now, which the first question about it would have to do. */
void entry_points_prepare(struct module *module);
/*
 * Whether a branch or a pointer from elsewhere in the module leads to an address from `start` to
 * before `end`. The branches in `sweep`, which may be NULL, are left out.
 */
bool entry_points_from_elsewhere(struct module *module, const struct sweep *sweep, uint64_t start,
				 uint64_t end);
