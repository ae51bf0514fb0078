/*
 * A short cut past the shadow stack and the filters, for the calls that make up nearly all of a
 * busy ring. A call is plain if it and all beneath it end within a few hundred hits, with no mark,
 * value or trigger. Such a call leaves the shadow stack as it found it, and no other thread can
 * tell when it was read. The trace is the same with or without the short cut.
 */
#pragma once

#include "user/record/stub/records.h"
#include "user/record/stub/ticks.h"

struct plain_runs;

/* For g_free(). Returns NULL if this recording has no plain calls. */
struct plain_runs *plain_runs_new(const struct plan *plan, struct tick_clock *clock);
/* Forgets what hits lead to, for when a process has unloaded code. Accepts NULL. */
void plain_runs_forget(struct plain_runs *runs);
/* The same for the marks that calls get, for when the plan has changed. */
void plain_runs_note_change(struct plain_runs *runs);

/*
 * Takes the plain calls at the ring's tail that end before `position` and by `until`, with their
 * times cut off at `latest`. Returns the number of hits.
 */
uint64_t plain_runs_take(struct plain_runs *runs, struct ring_reader *reader, uint64_t position,
			 uint64_t until, uint64_t latest);
