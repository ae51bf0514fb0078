/* What a function lacks once some of its probes are muted, so that its calls can be marked. */
#pragma once

#include "user/plan/model/probe.h"

struct mute_state {
	struct function *last_caller; /* to be marked, should its entry be muted */
	bool has_muted_calls;
	bool has_muted_exits;
};

/* For the collector, at each hit on a function's entry. `caller` may be NULL. */
static inline void muting_note_caller(struct function *function, struct function *caller)
{
	function->muting->last_caller = caller;
}

/* Stops counting on a probe. The caller removes it from the processes. */
static inline void plan_mute(struct probe *probe)
{
	struct mute_state *muting = probe->owner->muting;

	probe->muted = true;
	probe->mutings++;
	if ((probe->roles & ROLE_ENTRY) && muting->last_caller)
		muting->last_caller->muting->has_muted_calls = true;
	muting->has_muted_calls |= probe->roles & (ROLE_CALL | ROLE_TAIL | ROLE_RESUME);
	muting->has_muted_exits |= probe->roles & (ROLE_LEAVE | ROLE_URETPROBE) ||
				   probe->spec.flags & (PROBE_HOLD_EXITS | PROBE_HOLD_RETURN);
}
