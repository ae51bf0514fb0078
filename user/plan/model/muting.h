/*
 * Which calls each probe serves to see, and what a function lacks while some probes are muted. The
 * governor ranks probes by the first, and the trace's marks and coverage come from the second.
 */
#pragma once

#include "user/plan/model/function_plan.h"

/* The order in which probes are given up. */
enum probe_rank {
	RANK_CHILD,
	RANK_NAMED,   /* by -F, -P, -E or a trigger */
	RANK_TRIGGER, /* with a time or a snapshot trigger */
};

enum probe_rank rank_of(const struct function *function);
void probe_free(void *probe);

/* The probe begins or ends calls of `function`, which may be NULL. */
void muting_note_served(const struct probe *probe, struct function *function);
void muting_note_site(struct probe *site);
/* For the collector: the probe, which may be NULL, begins or ends a call at this depth. */
void muting_note_call(const struct probe *probe, struct function *shown, struct function *actual,
		      unsigned depth);

/* For the collector, at each hit on a function's entry. `caller` may be NULL. */
static inline void muting_note_caller(struct function *function, struct function *caller)
{
	function->muting->last_caller = caller;
}

/* Whether the function's calls go unseen without this probe, which serves it. */
bool probe_is_needed_by(const struct probe *probe, const struct function *function);
/* Appends those functions to an array. */
void probe_list_dependants(const struct probe *probe, GPtrArray *functions);
/*
 * Adds to a set of functions all that are seen only beneath them, as far as the plan or the
 * collector has met those.
 */
void muting_add_descendants(GHashTable *functions);

/* Stops counting on a probe. The caller removes it from the processes. */
void plan_mute(struct probe *probe);
/* Counts on it again, once it is back in all processes. */
void plan_unmute(struct probe *probe);
/* For a probe that has gained a role or a flag, and may be muted. Accepts NULL. */
void muting_update(struct probe *probe);
