/*
 * The addresses that the threads of one process need not wait for, because the plan covers where
 * they lead. What one process has waited for is told to every other that maps the same files.
 */
#pragma once

#include "user/record/recording.h"

/* The waits of all processes so far, by file and offset. */
struct past_waits *past_waits_new(void);
void past_waits_free(struct past_waits *waits);

struct known *known_new(struct process *process);
void known_free(struct known *known);
/* For when addresses may have changed their meaning. */
void known_forget(struct known *known);
/* For when the process has mapped more code. */
void known_expect_more(struct known *known);

/* Only once the probes that these need are in place. Either address may be 0. */
void known_add(struct known *known, const struct probe *probe, uint64_t target,
	       uint64_t return_address);
/* The same for what a thread has waited for, which other processes will be spared. */
void known_add_wait(struct known *known, struct probe *probe, uint64_t target,
		    uint64_t return_address);
/* Adds the direct callees of these probes, as far as the plan covers them. */
void known_add_planned(struct known *known, GPtrArray *probes);

/* Plans for this process what others have waited for. Place the probes, then call the second. */
void known_plan_reuse(struct known *known);
void known_reuse(struct known *known);
