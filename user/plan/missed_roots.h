/*
 * Calls of -F functions that a plan cannot see. The trace has no call to mark, so they get a note.
 */
#pragma once

#include "user/plan/model/function_plan.h"

/* A sentence for each reason. */
GPtrArray *plan_describe_missed_roots(struct plan *plan);
