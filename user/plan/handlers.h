/*
 * Signal handlers and exception landing pads, which no call leads to. Each is found when its
 * address passes through the library function that installs it. For the planner's own use.
 */
#pragma once

#include "user/plan/plan.h"

void plan_handler_hooks(struct plan *plan, struct module *module);
/* For a thread that waits at such a hook. */
void plan_handler(struct plan *plan, struct memory_map *map, const struct probe *hook,
		  uint64_t address);
