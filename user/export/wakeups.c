#include "user/export/wakeups.h"

#include "user/base/containers.h"
#include "user/base/text.h"

struct wakers {
	GHashTable *by_tid;
	GPtrArray *allocations;
};

struct wakers *wakers_new(const struct reader *reader)
{
	struct wakers *wakers = g_new(struct wakers, 1);
	const struct trace_task *task;

	wakers->by_tid = table_new(NULL);
	wakers->allocations = g_ptr_array_new_with_free_func(g_free);
	for (unsigned i = 0; (task = reader_task(reader, i)); i++)
		g_hash_table_insert(wakers->by_tid, KEY(task->tid), (void *)task);
	return wakers;
}

void wakers_free(struct wakers *wakers)
{
	g_hash_table_unref(wakers->by_tid);
	g_ptr_array_unref(wakers->allocations);
	g_free(wakers);
}

const struct trace_task *wakers_find(struct wakers *wakers, const struct event *event, bool *is_new)
{
	static const struct trace_session no_session;
	const struct wakeup *wakeup = event_wakeup(event);

	if (!wakeup || wakeup->waker != WAKER_THREAD || !wakeup->tid)
		return NULL;
	struct trace_task *task = g_hash_table_lookup(wakers->by_tid, KEY(wakeup->tid));

	*is_new = !task;
	if (task)
		return task;
	char *name = text_printable(wakeup->name);

	task = g_new(struct trace_task, 1);
	*task = (struct trace_task){ .index = g_hash_table_size(wakers->by_tid),
				     .tid = wakeup->tid,
				     .pid = wakeup->pid,
				     .name = name,
				     .session = &no_session };
	g_ptr_array_add(wakers->allocations, name);
	g_ptr_array_add(wakers->allocations, task);
	g_hash_table_insert(wakers->by_tid, KEY(task->tid), task);
	return task;
}
