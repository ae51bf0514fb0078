/* Calls of -F functions that a plan cannot see. Nothing is recorded of them that a mark could go
 * on. */
#pragma once

#include "user/plan/plan.h"

/* A sentence for each reason. */
GPtrArray *plan_describe_missed_roots(struct plan *plan);
