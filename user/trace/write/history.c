#include "user/trace/write/history.h"

#include <inttypes.h>
#include <string.h>

#include "user/base/containers.h"

#define SLOT_ALIGNMENT 8
#define WATCHED_SHARE 4

/* Its body follows. */
struct slot {
	struct item item;
	void *owner;
};

struct open_entry {
	struct item item;
	void *body;
};

/* A thread as it was at the oldest item. */
struct thread_past {
	struct writer_thread handle;
	int tid;
	struct item start; /* its value is 0 until that item is evicted */
	struct item sleep; /* its time is 0 while the thread runs */
	char name[THREAD_NAME_SIZE];
	GArray *open_entries;
	size_t item_count; /* in the ring */
	bool has_exited;
	struct writer_thread *copy; /* during history_write() */
};

struct watch {
	void (*alarm)(void *context);
	void *context;
	uint64_t time;
	uint64_t position;
};

struct history {
	uint8_t *ring;
	size_t capacity;
	size_t oldest;
	size_t next;
	size_t wrap; /* where the older slots end while the newer ones lie before them, or 0 */
	uint64_t added_bytes;
	uint64_t evicted_bytes;
	uint64_t horizon; /* the latest time of an evicted item */
	GHashTable *threads;
	struct watch watch;
};

static void drop_entries(struct thread_past *thread, unsigned kept)
{
	for (unsigned i = kept; i < thread->open_entries->len; i++)
		g_free(g_array_index(thread->open_entries, struct open_entry, i).body);
	g_array_set_size(thread->open_entries, kept);
}

static void thread_past_free(void *pointer)
{
	struct thread_past *thread = pointer;

	drop_entries(thread, 0);
	g_array_unref(thread->open_entries);
	g_free(thread);
}

struct error *history_new(uint64_t bytes, struct history **out)
{
	uint8_t *ring = bytes <= G_MAXSSIZE ? g_try_malloc(bytes) : NULL;

	if (!ring)
		return error_hint(
			error_new("there is no memory for %" PRIu64 " MB of history", bytes >> 20),
			"give --ring a smaller size");
	*out = g_new0(struct history, 1);
	(*out)->ring = ring;
	(*out)->capacity = bytes;
	(*out)->threads = table_new(thread_past_free);
	return NULL;
}

void history_free(struct history *history)
{
	if (!history)
		return;
	g_hash_table_unref(history->threads);
	g_free(history->ring);
	g_free(history);
}

struct writer_thread *history_thread(struct history *history, int tid)
{
	struct thread_past *thread = g_hash_table_lookup(history->threads, KEY(tid));

	if (!thread) {
		thread = g_new0(struct thread_past, 1);
		thread->handle.is_in_history = true;
		thread->tid = tid;
		thread->open_entries = ARRAY_NEW(struct open_entry);
		g_hash_table_insert(history->threads, KEY(tid), thread);
	}
	return &thread->handle;
}

static size_t slot_size(const struct item *item)
{
	return (sizeof(struct slot) + item->size + SLOT_ALIGNMENT - 1) & -(size_t)SLOT_ALIGNMENT;
}

static void update_past(struct thread_past *thread, const struct item *item, const void *body)
{
	switch (item->kind) {
	case ITEM_ENTRY:
		g_array_append_vals(thread->open_entries,
				    &(struct open_entry){ *item, g_memdup2(body, item->size) }, 1);
		break;
	case ITEM_EXIT:
		drop_entries(thread, thread->open_entries->len - 1);
		break;
	case ITEM_SWITCH_OUT:
	case ITEM_PREEMPTION:
		thread->sleep = *item;
		break;
	case ITEM_SWITCH_IN:
		thread->sleep.time = 0;
		break;
	case ITEM_NAME:
		memcpy(thread->name, body, THREAD_NAME_SIZE);
		break;
	case ITEM_THREAD_START:
		drop_entries(thread, 0);
		thread->start = *item;
		thread->sleep.time = 0;
		thread->has_exited = false;
		break;
	case ITEM_THREAD_EXIT:
		thread->has_exited = true;
		break;
	default:
		break;
	}
}

static void evict_item(struct history *history, void *owner, const struct item *item,
		       const void *body)
{
	struct thread_past *thread = owner;

	history->evicted_bytes += slot_size(item);
	history->horizon = MAX(history->horizon, item->time);
	if (item->kind == ITEM_STREAM)
		return;
	update_past(thread, item, body);
	if (--thread->item_count == 0 && thread->has_exited)
		g_hash_table_remove(history->threads, KEY(thread->tid));
}

static void call_alarm(struct history *history)
{
	struct watch watch = history->watch;

	history->watch.alarm = NULL;
	watch.alarm(watch.context);
}

static void evict_oldest(struct history *history)
{
	const struct slot *slot = (const struct slot *)(history->ring + history->oldest);

	if (G_UNLIKELY(history->watch.alarm) && slot->item.time >= history->watch.time)
		call_alarm(history);
	evict_item(history, slot->owner, &slot->item, slot + 1);
	history->oldest += slot_size(&slot->item);
	if (history->oldest == history->wrap)
		history->oldest = history->wrap = 0;
}

/* Frees `size` bytes at history->next. False if even the empty ring is too small. */
static bool make_space(struct history *history, size_t size)
{
	while ((history->wrap ? history->oldest : history->capacity) - history->next < size) {
		if (history->wrap) {
			evict_oldest(history);
		} else if (history->next) {
			history->wrap = history->next;
			history->next = 0;
		} else {
			return false;
		}
	}
	return true;
}

void history_add(struct history *history, void *owner, const struct item *item, const void *body)
{
	size_t size = slot_size(item);

	if (G_UNLIKELY(history->watch.alarm) && history->added_bytes >= history->watch.position)
		call_alarm(history);
	if (item->kind != ITEM_STREAM)
		((struct thread_past *)owner)->item_count++;
	bool fits = make_space(history, size);

	history->added_bytes += size;
	if (!fits) {
		evict_item(history, owner, item, body);
		return;
	}
	struct slot *slot = (struct slot *)(history->ring + history->next);

	*slot = (struct slot){ *item, owner };
	if (item->size)
		memcpy(slot + 1, body, item->size);
	history->next += size;
}

uint64_t history_position(const struct history *history)
{
	return history->added_bytes;
}

bool history_has_evicted(const struct history *history, uint64_t position)
{
	return history->evicted_bytes >= position;
}

void history_watch(struct history *history, uint64_t time, void (*alarm)(void *context),
		   void *context)
{
	history->watch = (struct watch){ alarm, context, time,
					 history->added_bytes + history->capacity / WATCHED_SHARE };
}

/* The history is incomplete before the horizon, so whatever began earlier counts from there. */
static void write_item(const struct history *history, struct writer_thread *thread,
		       struct item item, const void *body)
{
	if (item.kind == ITEM_ENTRY && item.time < history->horizon)
		item.marks |= MARK_ENTERED_EARLIER;
	if (item.kind != ITEM_THREAD_START)
		item.time = MAX(item.time, history->horizon);
	trace_output_add(thread, &item, body);
}

static int compare_starts(const void *a, const void *b)
{
	const struct thread_past *first = a, *second = b;

	return COMPARE(first->start.time, second->start.time) ?: COMPARE(first->tid, second->tid);
}

/*
 * Names and sleeps go to the file of CPU 0. All names get one time and all sleeps the next, so that
 * the file stays in time order.
 */
static void write_thread_pasts(struct history *history, struct trace_output *output)
{
	g_autoptr(GList) threads =
		g_list_sort(g_hash_table_get_values(history->threads), compare_starts);
	struct item name = { .kind = ITEM_NAME,
			     .time = history->horizon - 1,
			     .size = THREAD_NAME_SIZE };

	for (const GList *link = threads; link; link = link->next) {
		struct thread_past *thread = link->data;

		thread->copy = trace_output_thread(output, thread->tid);
		if (thread->start.value)
			trace_output_add(thread->copy, &thread->start, NULL);
		if (*thread->name)
			trace_output_add(thread->copy, &name, thread->name);
	}
	for (const GList *link = threads; link; link = link->next) {
		const struct thread_past *thread = link->data;

		ARRAY_FOREACH (const struct open_entry, entry, thread->open_entries)
			write_item(history, thread->copy, entry->item, entry->body);
		if (thread->sleep.time)
			write_item(history, thread->copy,
				   (struct item){ .kind = thread->sleep.kind }, NULL);
	}
}

static struct error *write_slots(struct history *history, size_t offset, size_t end,
				 struct trace_output *output, struct symbol_files *symbols)
{
	while (offset < end) {
		const struct slot *slot = (const struct slot *)(history->ring + offset);

		if (slot->item.kind == ITEM_STREAM)
			trace_output_add_to_stream(output, slot->owner, slot + 1, slot->item.size);
		else
			write_item(history, ((const struct thread_past *)slot->owner)->copy,
				   slot->item, slot + 1);
		if (trace_output_wants_flush(output, symbols))
			TRY(trace_output_flush(output, symbols, true));
		offset += slot_size(&slot->item);
	}
	return NULL;
}

struct error *history_write(struct history *history, struct trace_output *output,
			    struct symbol_files *symbols)
{
	write_thread_pasts(history, output);
	TRY(write_slots(history, history->oldest, history->wrap, output, symbols));
	TRY(write_slots(history, 0, history->next, output, symbols));
	return trace_output_flush(output, symbols, false);
}
