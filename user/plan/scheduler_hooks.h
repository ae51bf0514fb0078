/* Probes in a runtime's scheduler, which show when a goroutine stops, goes on and ends. */
#pragma once

#include "user/plan/model/plan.h"

void plan_scheduler_hooks(struct plan *plan, struct module *module);
/* Whether each stop and each start of a goroutine is being seen. */
bool plan_watches_scheduler(const struct plan *plan);
