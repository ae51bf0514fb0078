/* How much of a function the plan covers. */
#pragma once

#include "user/plan/model/library_calls.h"
#include "user/plan/model/mute_state.h"
#include "user/plan/model/selection.h"

/* Why the inside of a function is not probed. */
enum skip_reason {
	SKIP_NONE,
	SKIP_RUNTIME, /* a library function, which is a leaf by design */
	SKIP_KERNEL,
	/* Gaps, which the trace marks */
	SKIP_BUILTIN,
	SKIP_GENERATED,
	SKIP_NO_FRAME_INFO,
	SKIP_UNSURE,
	SKIP_THUMB,
	SKIP_COUNT,
};

struct function_plan {
	struct body *body; /* use function_body() */
	enum skip_reason skip_reason;

	/* How many levels of calls are probed */
	unsigned probed_depth;	 /* beneath it */
	unsigned depth_on_entry; /* beneath it, once its entry has been hit */
	unsigned callback_depth; /* where it calls back, if it is a leaf */
	unsigned override_depth; /* in what the program may have replaced beneath such a leaf */

	/* What its code does */
	uint8_t calls_back; /* a set of enum callback_kind */
	bool switches_stacks;
	bool handles_signals;
	bool loops_to_entry; /* a jump leads back to its start, so its entry probe can fire again */
	bool needs_following;  /* it is a library's, and makes calls that should be shown */
	bool following_judged; /* whether needs_following is up to date */

	/* Which of its probes are planned */
	bool traced;	      /* a whole-program plan sees all its calls */
	bool has_entry_probe; /* so all its calls are seen */
	bool has_all_callers; /* or else every call to it is probed */
	bool exits_watched;   /* its returns and tail jumps are probed */
	bool is_deferred;     /* only its entry is probed until its first call */
	unsigned body_number; /* among the deferred bodies that have been planned, from 1; or 0 */
	bool has_uretprobe;
	bool has_unprobed_calls;

	const struct function_values *values; /* use function_values() */
	bool values_asked;
	bool values_final;
};

/* What a call reached. They differ for a library call: the import is shown, the definition runs. */
struct callee {
	struct function *shown;
	struct function *actual; /* NULL if it could not be found */
};

static inline enum skip_reason skip_reason_of(const struct function *function)
{
	return function->plan->skip_reason;
}

static inline bool skip_is_gap(enum skip_reason reason)
{
	return reason >= SKIP_BUILTIN;
}

/* For when all its probes are being muted: its calls are no longer expected to be seen. */
static inline void plan_give_up_function(struct function *function)
{
	function->plan->traced = false;
}

const char *skip_reason_text(enum skip_reason reason);

/* As module_function_at() and module_import_function(), with the planner's state filled in. */
struct function *plan_function_at(struct module *module, uint64_t address);
struct function *plan_import_function(struct module *module, const struct import *import);
struct function *plan_meet_function(struct function *function);
/* Frees that state, except the body. */
void function_plan_free(struct function *function);

/* The levels to probe beneath a function that is called with `depth_left` levels left. */
unsigned plan_depth_beneath(const struct plan *plan, const struct function *function,
			    unsigned depth_left);
/* Whether the filters need to know about calls to this function. */
bool is_observed(const struct plan *plan, const struct function *function);

/* Which of its arguments and results are wanted, or NULL. */
const struct function_values *function_values(struct function *function);
/* The same, for the trace: the answer never changes again. */
const struct function_values *function_final_values(struct function *function);
/* Asks again about an import, now that its definition is known. */
void function_learn_values(struct function *import, const struct function *definition);
