/*
 * Perfetto drops a slice that lies 512 deep in its track, and that slice's end then closes an outer
 * one. So the calls of a deep stack go on in further tracks, TRACK_DEPTH levels in each.
 */
#pragma once

#include "user/trace/read/reader.h"

/* The rest of Perfetto's levels are for spans, waits and instants. */
#define TRACK_DEPTH 400
#define TRACK_SPAN_DEPTH 100

struct depth_tracks;
struct depth_tracks *depth_tracks_new(void);
void depth_tracks_free(struct depth_tracks *tracks);
DEFINE_AUTO(depth_tracks)

/* Of an entry or an exit: 0 for its thread's own track, 1 for the next, and so on. */
static inline unsigned depth_track_level(const struct event *event)
{
	if (G_LIKELY(event->depth < TRACK_DEPTH))
		return 0;
	/* A wait stays with the call that it is in. */
	return (event->depth - (event->function->kind == FUNCTION_WAIT)) / TRACK_DEPTH;
}

/*
 * For an event whose level is not 0, a number from 0 that no other such track has. On the track's
 * first use `*name` is set, for g_free().
 */
unsigned depth_tracks_find(struct depth_tracks *tracks, const struct event *event, char **name);
