/* Probes on the functions through which a process changes under the tracer. For the planner's use.
 */
#pragma once

#include "user/plan/plan.h"

void plan_hooks(struct plan *plan, struct module *module);
