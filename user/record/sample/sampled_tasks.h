/* Keeps the sampled threads, their perf events and their processes' mappings up with the target. */
#pragma once

#include "user/record/sample/state.h"

/* Gives the first threads the events that later ones inherit, if all are to be followed. */
MUST_CHECK struct error *sampled_tasks_follow(struct sampling *sampling);
/* For an adopted thread, a new one, and one that has made an exec. */
void sampled_tasks_begin(struct sampling *sampling, const struct ring_task *record);
void sampled_tasks_end(struct sampling *sampling, int tid);
/* For the default sampler: follows the threads that have lived long enough by `time`. */
MUST_CHECK struct error *sampled_tasks_give_clocks(struct sampling *sampling, uint64_t time);
/* Takes in what the kernel has reported of mappings up to `time`. */
void sampled_tasks_apply_changes(struct sampling *sampling, uint64_t time);
