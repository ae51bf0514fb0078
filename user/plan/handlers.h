/*
 * Signal handlers and exception landing pads, which no call leads to. Each is found when its
 * address passes through the library function that installs it.
 */
#pragma once

#include "user/plan/plan.h"

void plan_handler_hooks(struct plan *plan, struct module *module);
/* For a hit on such a hook, whether or not its thread waits. Returns whether the plan grew. */
bool plan_handler(struct plan *plan, struct memory_map *map, const struct probe *hook,
		  uint64_t address);
