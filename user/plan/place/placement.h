/* Turns the sites of a function into probes. */
#pragma once

#include "user/plan/place/probes.h"

/*
 * Probes a call and its resume site, or a tail jump. Returns NULL if the kernel would refuse it;
 * the owner is then marked as having unprobed calls. `owner_is_timed` says that the call counts
 * only within a call of the owner whose end is watched.
 */
struct probe *place_transfer(struct plan *plan, struct function *owner, const struct site *site,
			     bool owner_is_timed);
struct probe *place_leave(struct plan *plan, struct function *owner, const struct site *site);

enum exit_watch {
	EXIT_AT_CALLER, /* grow a resume site at each return address */
	EXIT_AT_RETURNS,
};

struct probe_point entry_point(struct function *function);
/* Probes a function's entry, so that its calls are seen whoever makes them. */
bool probe_entry(struct plan *plan, struct function *function, enum exit_watch watch);
/*
 * Probes the entry of the function that starts at `address`, if one does, for calls with
 * `depth_left` levels left. False if it takes no probe. Follow it with plan_expand_queued().
 */
bool probe_callback_entry(struct plan *plan, struct module *module, uint64_t address,
			  unsigned depth_left);
void place_uretprobe(struct plan *plan, struct function *function);
/* Probes the calls to -N functions from now on, so that an entry hit beneath one is left out. */
void plan_watch_excluded(struct plan *plan);
