/* What muting.h keeps about each function. */
#pragma once

#include "user/plan/model/probe.h"

struct mute_state {
	struct function *last_caller; /* to be marked, should its entry be muted */
	GPtrArray *sites;	      /* its call sites; NULL if it has none */
	GPtrArray *boundaries;	      /* if it is named: the probes that begin or end its calls */
	unsigned muted_calls;	      /* how many probes beneath it are muted */
	unsigned muted_exits;
	bool ends_by_itself; /* its own returns have taken over from its callers' resume sites */
};

static inline void mute_state_clear(struct mute_state *state)
{
	g_clear_pointer(&state->sites, g_ptr_array_unref);
	g_clear_pointer(&state->boundaries, g_ptr_array_unref);
}
