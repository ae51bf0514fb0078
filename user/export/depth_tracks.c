#include "user/export/depth_tracks.h"

#include "user/base/containers.h"

struct depth_tracks {
	GArray *tasks; /* a GArray of track numbers from level 1, or NULL */
	unsigned count;
};

struct depth_tracks *depth_tracks_new(void)
{
	struct depth_tracks *tracks = g_new0(struct depth_tracks, 1);

	tracks->tasks = ARRAY_NEW(GArray *);
	return tracks;
}

void depth_tracks_free(struct depth_tracks *tracks)
{
	if (!tracks)
		return;
	for (unsigned i = 0; i < tracks->tasks->len; i++)
		g_clear_pointer(&g_array_index(tracks->tasks, GArray *, i), g_array_unref);
	g_array_unref(tracks->tasks);
	g_free(tracks);
}

unsigned depth_tracks_find(struct depth_tracks *tracks, const struct event *event, char **name)
{
	GArray **numbers = ARRAY_SLOT(GArray *, tracks->tasks, event->task->index);
	unsigned level = depth_track_level(event);

	if (!*numbers)
		*numbers = ARRAY_NEW(unsigned);
	/* A stack grows one call at a time, so it reaches the levels in order. */
	if ((*numbers)->len < level) {
		g_array_append_val(*numbers, tracks->count);
		tracks->count++;
		*name = g_strdup_printf("[%d] %s, calls more than %u deep", event->task->tid,
					event->task->name, level * TRACK_DEPTH);
	}
	return g_array_index(*numbers, unsigned, level - 1);
}
