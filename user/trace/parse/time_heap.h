/* Merges sources by time. GLib has no heap, and this one is on the path of every event. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct time_heap_item {
	uint64_t time; /* below UINT64_MAX */
	size_t source; /* the lower wins a tie */
};

struct time_heap {
	struct time_heap_item *items; /* the earliest first */
	size_t count;
	size_t capacity;
};

static inline bool time_heap_before(struct time_heap_item a, struct time_heap_item b)
{
	return a.time < b.time + (a.source < b.source);
}

static inline void time_heap_push(struct time_heap *heap, uint64_t time, unsigned source)
{
	struct time_heap_item item = { time, source };
	size_t hole = heap->count++;

	if (heap->count > heap->capacity) {
		heap->capacity = heap->count * 2;
		heap->items = g_renew(struct time_heap_item, heap->items, heap->capacity);
	}
	for (; hole && time_heap_before(item, heap->items[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap->items[hole] = heap->items[(hole - 1) / 2];
	heap->items[hole] = item;
}

/* Gives the earliest source a new time, and restores the order. */
static inline void time_heap_delay(struct time_heap *heap, uint64_t time)
{
	struct time_heap_item *items = heap->items, item = { time, items[0].source };
	size_t hole = 0;

	for (size_t child = 1; child < heap->count; hole = child, child = 2 * hole + 1) {
		child +=
			child + 1 < heap->count && time_heap_before(items[child + 1], items[child]);
		if (!time_heap_before(items[child], item))
			break;
		items[hole].time = items[child].time;
		items[hole].source = items[child].source;
	}
	items[hole].time = item.time;
	items[hole].source = item.source;
}

static inline void time_heap_pop(struct time_heap *heap)
{
	heap->items[0] = heap->items[--heap->count];
	time_heap_delay(heap, heap->items[0].time);
}
