/* Grows the plan as functions are first reached. */
#pragma once

#include "user/plan/process_code.h"

/* Plans what a thread that waits at `probe` needs next. */
void plan_grow(struct plan *plan, struct process_code *code, struct probe *probe, uint64_t target,
	       uint64_t return_address);
/* Probes the calls that `function` makes, for `depth_left` levels. */
void plan_expand(struct plan *plan, struct function *function, unsigned depth_left);
/* Expands the callbacks that probe_callback_entry() has queued. */
void plan_expand_queued(struct plan *plan);
/* Probes the place that a call returns to. NULL if that is not safe. */
struct probe *plan_watch_return(struct plan *plan, struct process_code *code, uint64_t address);
/* Probes the returns and tail jumps of a function. Accepts NULL. */
void plan_watch_exits(struct plan *plan, struct function *function);
/*
 * Sees a named function's calls end at its own returns from now on, so that it needs none of its
 * callers' resume sites. Returns false if it cannot.
 */
bool plan_end_by_own_returns(struct plan *plan, struct function *function);
/*
 * Does that if the function at `entry` is about to return to a site that the governor gave up
 * before it knew of this function. `resume` may be NULL. Returns whether the plan grew.
 */
bool plan_avoid_muted_exit(struct plan *plan, const struct probe *entry,
			   const struct probe *resume);
/* For a hit on a hook of handlers.h, even if its thread does not wait. True if the plan grew. */
bool plan_handler(struct plan *plan, struct process_code *code, const struct probe *hook,
		  uint64_t address);
void plan_signal_handler(struct plan *plan, struct process_code *code, uint64_t address);
