/* Writes the read: and diff: events of the calls that have a read= trigger. */
#pragma once

#include "schema/readings.h"
#include "user/record/task/thread.h"

/* The counters at one hit. */
struct counter_reading {
	struct ring_counters record; /* its `kinds` are 0 if there is none */
	/* How far the memory counts have moved during all of the thread's waits so far. */
	uint64_t waited_pages[COUNTERS_PER_KIND];
	bool is_expected; /* a hit began the call, so a missing reading has to be shown */
};

void counter_events_add(struct thread *thread, const struct ring_counters *record);
/* What was read at the hit that is being handled. */
struct counter_reading counter_events_now(const struct thread *thread);

/* Call this after each entry of such a call. `reading` is NULL if its beginning was not seen. */
void counter_events_enter(struct thread *thread, uint64_t time, const struct function *function,
			  const struct counter_reading *reading);
/* And this before its exit. */
void counter_events_exit(struct thread *thread, uint64_t time, const struct function *function,
			 bool end_was_seen);
