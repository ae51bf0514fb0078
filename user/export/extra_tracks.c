#include "user/export/extra_tracks.h"

#include "user/base/containers.h"
#include "user/base/text.h"

struct extra_tracks {
	GArray *deep; /* by task: a GArray of track numbers from level 1, or NULL */
	unsigned deep_count;
	GHashTable *threads; /* tid -> struct trace_task */
	GPtrArray *allocations;
};

struct extra_tracks *extra_tracks_new(const struct reader *reader)
{
	struct extra_tracks *tracks = g_new0(struct extra_tracks, 1);
	const struct trace_task *task;

	tracks->deep = ARRAY_NEW(GArray *);
	tracks->threads = table_new(NULL);
	tracks->allocations = g_ptr_array_new_with_free_func(g_free);
	for (unsigned i = 0; (task = reader_task(reader, i)); i++)
		g_hash_table_insert(tracks->threads, KEY(task->tid), (void *)task);
	return tracks;
}

void extra_tracks_free(struct extra_tracks *tracks)
{
	for (unsigned i = 0; i < tracks->deep->len; i++)
		g_clear_pointer(&g_array_index(tracks->deep, GArray *, i), g_array_unref);
	g_array_unref(tracks->deep);
	g_hash_table_unref(tracks->threads);
	g_ptr_array_unref(tracks->allocations);
	g_free(tracks);
}

unsigned extra_tracks_deep(struct extra_tracks *tracks, const struct event *event, char **name)
{
	GArray **numbers = ARRAY_SLOT(GArray *, tracks->deep, event->task->index);
	unsigned level = depth_track_level(event);

	if (!*numbers)
		*numbers = ARRAY_NEW(unsigned);
	/* A stack grows one call at a time, so at most one level is new. */
	if ((*numbers)->len < level) {
		g_array_append_val(*numbers, tracks->deep_count);
		tracks->deep_count++;
		*name = g_strdup_printf("[%d] %s, calls more than %u deep", event->task->tid,
					event->task->name, level * TRACK_DEPTH);
	}
	return g_array_index(*numbers, unsigned, level - 1);
}

const struct trace_task *extra_tracks_waker(struct extra_tracks *tracks, const struct event *event,
					    bool *is_new)
{
	static const struct trace_session no_session;
	const struct wakeup *wakeup = event_wakeup(event);

	if (!wakeup || wakeup->waker != WAKER_THREAD || !wakeup->tid)
		return NULL;
	struct trace_task *task = g_hash_table_lookup(tracks->threads, KEY(wakeup->tid));

	*is_new = !task;
	if (task)
		return task;
	char *name = text_printable(wakeup->name);

	task = g_new(struct trace_task, 1);
	*task = (struct trace_task){ .index = g_hash_table_size(tracks->threads),
				     .tid = wakeup->tid,
				     .pid = wakeup->pid,
				     .name = name,
				     .session = &no_session };
	g_ptr_array_add(tracks->allocations, name);
	g_ptr_array_add(tracks->allocations, task);
	g_hash_table_insert(tracks->threads, KEY(task->tid), task);
	return task;
}
