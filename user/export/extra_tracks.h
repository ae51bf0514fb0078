/* The tracks that the timeline formats need besides one for each traced thread. */
#pragma once

#include "user/trace/read/reader.h"

/*
 * Perfetto drops a slice that lies 512 deep in its track, and that slice's end then closes an outer
 * one. A deep stack therefore continues in further tracks, with TRACK_DEPTH levels in each. The
 * remaining levels are for spans, waits and instants.
 */
#define TRACK_DEPTH 400
#define TRACK_SPAN_DEPTH 100

/* A viewer attaches each end of a wakeup arrow to a slice, so each end gets one with this name. */
#define WAKING_NAME "linux:waking"
#define WOKEN_NAME "linux:woken"

struct extra_tracks;
struct extra_tracks *extra_tracks_new(const struct reader *reader);
void extra_tracks_free(struct extra_tracks *tracks);
DEFINE_AUTO(extra_tracks)

/* Returns 0 for an entry or an exit on its thread's own track, 1 for the next, and so on. */
static inline unsigned depth_track_level(const struct event *event)
{
	if (G_LIKELY(event->depth < TRACK_DEPTH))
		return 0;
	/* A wait stays with the call that it is in. */
	return (event->depth - (event->function->kind == FUNCTION_WAIT)) / TRACK_DEPTH;
}

/*
 * Returns the track of an event whose level is not 0. These tracks are numbered from 0 across all
 * threads. The first use of a track sets `*name`, which the caller frees.
 */
unsigned extra_tracks_deep(struct extra_tracks *tracks, const struct event *event, char **name);
/*
 * Returns the thread that woke the event's thread, or NULL. A waker that is not in the trace gets a
 * task with the next free index, and sets `*is_new` the first time.
 */
const struct trace_task *extra_tracks_waker(struct extra_tracks *tracks, const struct event *event,
					    bool *is_new);
