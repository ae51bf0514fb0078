/* Hooks: probes on the functions that load libraries, spawn processes or drop frames. */
#pragma once

#include "user/plan/model/function_plan.h"

void plan_hooks(struct plan *plan, struct module *module);
