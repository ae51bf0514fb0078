/* Makes a plan from the filters, and adds to it what they select in each module. */
#pragma once

#include "user/plan/model/function_plan.h"

MUST_CHECK struct error *plan_new(const struct plan_options *options, struct plan **out);
void plan_free(struct plan *plan);
DEFINE_AUTO(plan)

/* For a module of plan->cache that has no plan yet. */
MUST_CHECK struct error *plan_add_module(struct plan *plan, struct module *module);
