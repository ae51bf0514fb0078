/* Turns sites into probes. For the planner's own use. */
#pragma once

#include "user/plan/body.h"
#include "user/plan/plan.h"

/* Adds a role to the probe at `point`, or makes one. NULL if it cannot be placed. */
struct probe *place_probe(struct plan *plan, struct function *owner, struct probe_point point,
			  enum probe_role role);
void probe_set_flags(struct plan *plan, struct probe *probe, unsigned set, unsigned cleared);
/*
 * A call with its resume site, or a tail jump. NULL, and the owner knows, if it cannot be placed.
 * `owner_is_timed` says that the call counts only within a call of the owner whose end is watched.
 */
struct probe *place_transfer(struct plan *plan, struct function *owner, const struct site *site,
			     bool owner_is_timed);
struct probe *place_leave(struct plan *plan, struct function *owner, const struct site *site);
/* Makes threads wait at `probe` for a callee that may need `depth_left` levels less its own. */
void hold_for_callee(struct plan *plan, struct probe *probe, unsigned depth_left);

enum exit_watch {
	EXIT_AT_CALLER, /* grow a resume site at each return address */
	EXIT_AT_RETURNS,
};

struct probe_point entry_point(struct function *function);
/* Probes a function's entry, so that its calls are seen whoever makes them. */
bool probe_entry(struct plan *plan, struct function *function, enum exit_watch watch);
/*
 * Anchors the function that starts at `address`, if one does, for calls with `depth_left` levels
 * left. False if it takes no probe.
 */
bool probe_callback_entry(struct plan *plan, struct module *module, uint64_t address,
			  unsigned depth_left);
void place_uretprobe(struct plan *plan, struct function *function);

/* Whether the filters need to know about calls to this function. */
bool is_observed(const struct plan *plan, const struct function *function);
