/*
 * Signal handlers and exception landing pads, which no call leads to. Each is found when its
 * address passes through the library function that installs it.
 */
#pragma once

#include "user/plan/model/function_plan.h"

void plan_handler_hooks(struct plan *plan, struct module *module);
/* The levels to probe beneath a signal handler, itself included. */
unsigned signal_handler_depth(const struct plan *plan);
/* Whether a signal handler would show in the tree, and would not be probed anyway. */
bool plan_wants_signal_handlers(const struct plan *plan);
