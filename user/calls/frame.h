/* A call in progress, as far as probes have shown it. */
#pragma once

#include "user/plan/model/function_plan.h"

struct frame {
	struct callee callee;
	uint64_t address;	  /* the CFA; a tail callee shares that of its caller */
	uint64_t caller_address;  /* 0 if the call site was not seen */
	uint64_t ends_with;	  /* the address of an outer frame whose end is its own, or 0 */
	uint64_t return_address;  /* 0 if the entry was not seen */
	const struct probe *exit; /* the resume site that will end it, or NULL */
	uint64_t since;		  /* the earliest that it may have begun, or 0 if that is unknown */
	unsigned marks;		  /* enum call_mark, for its exit */
	uint16_t tail_depth;
	uint16_t met;	   /* the conditions that its arguments met */
	bool is_tested;	   /* so `met` still holds when it is resumed, or inherited by a fork */
	bool entered;	   /* its own entry probe has fired */
	bool stub_entered; /* so has that of its PLT stub, which comes first */
	bool end_assured;  /* a probe will see its end, whatever it tail-calls */
	bool hijacked;	   /* the kernel holds a uretprobe for it */
	bool is_throwing;  /* so it is no surprise if it ends without returning */
	bool is_js;	   /* of JavaScript or a binding, which a forked child never returns to */
	bool is_handler;   /* of a signal, so the frames below it may lie on another stack */
};

static inline bool has_unseen_children(const struct function *actual)
{
	return skip_is_gap(skip_reason_of(actual)) || actual->plan->has_unprobed_calls ||
	       (actual->plan->needs_following && !actual->plan->probed_depth);
}

static inline bool function_gets_no_mark(const struct function *actual)
{
	return !has_unseen_children(actual) && !actual->muting->muted_calls &&
	       !actual->muting->muted_exits;
}

static inline bool frame_runs(const struct frame *frame, const struct function *function)
{
	return frame->callee.actual == function || frame->callee.shown == function;
}
