/*
 * Tells BPF the addresses that a process's threads need not wait at, because the plan covers where
 * they lead. What one process has waited for is replayed in every other that maps the same files.
 */
#pragma once

#include "user/record/uprobe/state.h"

/* An empty table for `planned_depths`. */
GHashTable *planned_depths_new(void);

/* Call it only once the probes that these need are in place. Either address may be 0. */
void planned_add(struct probed_process *probed, const struct probe *probe, uint64_t target,
		 uint64_t return_address);
/* The same for what a thread has waited for, which other processes will be spared. */
void planned_add_wait(struct probed_process *probed, struct probe *probe, uint64_t target,
		      uint64_t return_address);
/* Adds the direct callees of these probes, as far as the plan covers them. */
void planned_add_callees(struct probed_process *probed, GPtrArray *probes);
/* Removes all, for when addresses may have changed their meaning. */
void planned_clear(struct probed_process *probed);

/* Plans what other processes have waited for. Place the probes, then pass the result on below. */
GArray *planned_replay_waits(struct probed_process *probed);
void planned_add_replayed(struct probed_process *probed, GArray *replayed);
