#include "user/trace/common/span_table.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/trace/common/call_times.h"

/* Spans that never end must not make each later end search further. */
#define MAX_NESTING_SEARCH 256

struct open_span {
	char *identity;
	struct open_span *older; /* with the same identity */
	struct span_edge begin;
	uint64_t nested_ns;
	uint64_t repeated_ns; /* in spans of the same identity within it */
	GList link;	      /* in its thread's queue, unless it is asynchronous */
	void *note;
};

struct span_table {
	GHashTable *open;    /* by identity: the latest struct open_span */
	GHashTable *threads; /* by tid: a GQueue of open spans, the innermost last */
	GDestroyNotify free_note;
	size_t size;
};

struct span_table *span_table_new(GDestroyNotify free_note)
{
	struct span_table *table = g_new(struct span_table, 1);

	*table = (struct span_table){ g_hash_table_new(g_str_hash, g_str_equal), table_new(g_free),
				      free_note, 0 };
	return table;
}

static void *open_span_free(struct open_span *span)
{
	void *note = span->note;

	g_free(span->identity);
	g_free(span);
	return note;
}

void span_table_free(struct span_table *table)
{
	if (!table)
		return;
	VALUES_FOREACH (struct open_span, latest, table->open) {
		for (struct open_span *span = latest, *older; span; span = older) {
			older = span->older;
			void *note = open_span_free(span);

			if (table->free_note)
				table->free_note(note);
		}
	}
	g_hash_table_unref(table->open);
	g_hash_table_unref(table->threads);
	g_free(table);
}

static char *identity_of(struct span_edge edge, const struct named_event *event)
{
	bool is_async = event_phase_is_async(event->phase);

	return g_strdup_printf("%d %d %" PRIx64 " %s\n%s", is_async, is_async ? edge.pid : edge.tid,
			       event->id, event->name, event->title ?: "");
}

void span_table_begin(struct span_table *table, struct span_edge edge,
		      const struct named_event *event, void *note)
{
	struct open_span *span = g_new0(struct open_span, 1);

	span->identity = identity_of(edge, event);
	span->older = g_hash_table_lookup(table->open, span->identity);
	span->begin = edge;
	span->link.data = span;
	span->note = note;
	g_hash_table_replace(table->open, span->identity, span);
	table->size++;
	if (event_phase_is_async(event->phase))
		return;
	if (!g_hash_table_contains(table->threads, KEY(edge.tid)))
		g_hash_table_insert(table->threads, KEY(edge.tid), g_new0(GQueue, 1));
	g_queue_push_tail_link(g_hash_table_lookup(table->threads, KEY(edge.tid)), &span->link);
}

/* Tells the spans from `outer` outwards of one that has ended within them. */
static void count_within(GList *outer, const char *identity, uint64_t nested_ns,
			 uint64_t repeated_ns)
{
	if (outer)
		((struct open_span *)outer->data)->nested_ns += nested_ns;
	for (int left = MAX_NESTING_SEARCH; outer && left--; outer = outer->prev) {
		struct open_span *span = outer->data;

		if (g_str_equal(span->identity, identity)) {
			span->repeated_ns += repeated_ns;
			return;
		}
	}
}

/* An asynchronous span belongs to no thread, and goes on while one waits. */
static struct span_times times_of(const struct open_span *span, struct span_edge end, bool is_async)
{
	uint64_t total = time_excess(time_excess(end.time, span->begin.time),
				     is_async ? 0 : end.waited_ns - span->begin.waited_ns);

	return (struct span_times){ MIN(span->begin.time, end.time), total,
				    time_excess(total, span->nested_ns),
				    time_excess(total, span->repeated_ns) };
}

void *span_table_end(struct span_table *table, struct span_edge edge, struct named_event *event)
{
	g_autofree char *identity = identity_of(edge, event);
	bool is_async = event_phase_is_async(event->phase), is_whole = event->times.begin_time;
	GQueue *thread = is_async ? NULL : g_hash_table_lookup(table->threads, KEY(edge.tid));
	struct open_span *span = is_whole ? NULL : g_hash_table_lookup(table->open, identity);

	if (is_whole && thread)
		count_within(thread->tail, identity, event->times.total_ns, event->times.fresh_ns);
	if (!span)
		return NULL;
	if (event->ending != SPAN_END_UNSEEN)
		event->times = times_of(span, edge, is_async);
	if (thread) {
		count_within(span->link.prev, identity, MAX(event->times.total_ns, span->nested_ns),
			     MAX(event->times.total_ns, span->repeated_ns));
		g_queue_unlink(thread, &span->link);
		if (!thread->length)
			g_hash_table_remove(table->threads, KEY(edge.tid));
	}
	if (span->older)
		g_hash_table_replace(table->open, span->older->identity, span->older);
	else
		g_hash_table_remove(table->open, identity);
	table->size--;
	return open_span_free(span);
}

size_t span_table_size(const struct span_table *table)
{
	return table->size;
}
