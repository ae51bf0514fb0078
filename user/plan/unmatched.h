/* Patterns that select nothing. */
#pragma once

#include "user/plan/model/function_plan.h"

enum match_deadline {
	MATCH_NOW,	/* no more code will come */
	MATCH_IF_LOADED /* a module that a pattern names may still be loaded */
};

/*
 * An error, with near names, about the first pattern that has matched nothing in the plan's
 * modules. A pattern that only leaves calls out gets a warning instead.
 */
MUST_CHECK struct error *plan_check_patterns(struct plan *plan, enum match_deadline deadline);
bool plan_has_unmatched(const struct plan *plan);
/*
 * A JavaScript function is known only once it is called, so the two above pass its patterns over.
 * This gives a sentence for each of those that has matched nothing.
 */
GPtrArray *plan_describe_uncalled(const struct plan *plan);
