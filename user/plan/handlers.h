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
/* Whether a signal handler would show in the tree, and would not be probed anyway. */
bool plan_wants_signal_handlers(const struct plan *plan);
void plan_signal_handler(struct plan *plan, struct memory_map *map, uint64_t address);
