/*
 * Calls of -F functions that a plan cannot see. The trace has no call to mark, so they get a note.
 */
#pragma once

#include "user/plan/model/function_plan.h"

/* Whether -F chose it, and it has code of its own that something calls. */
bool function_is_root(const struct function *function);
/* The reason and the first few names, which it sorts, for g_free(). NULL if there are none. */
char *missed_roots_sentence(const char *reason, GPtrArray *names);
/* A sentence for each reason but inlining. */
GPtrArray *plan_describe_missed_roots(struct plan *plan);
