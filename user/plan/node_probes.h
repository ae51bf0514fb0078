/*
 * Finds the sites of node's spans by decoding, from the hook and the function that a symbol gave.
 * Each of these warns of what the build lacks.
 */
#pragma once

#include "user/plan/hook_probes.h"

/* `hooks` are all those of the function's module. */
void plan_callbacks(struct plan *plan, const GPtrArray *hooks, const struct event_hook *close,
		    struct function *function);
void plan_jobs(struct plan *plan, const struct event_hook *queue, struct function *function);
void plan_pool(struct plan *plan, const struct event_hook *queue_work, struct function *function);
