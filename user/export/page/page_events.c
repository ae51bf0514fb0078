#include "user/export/page/page_events.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/export/page/page_functions.h"

/* An instant, or a span once it has a function. */
struct marker {
	uint64_t start;
	uint64_t end;
	unsigned task;
	bool is_loss;
	bool is_still_open;
	char *name;
	const struct trace_function *function;
	struct span_times times;
	struct annotations annotations;
};

struct page_events {
	GPtrArray *instants;
	GPtrArray *spans;	   /* cut back to the longest when there are half as many again */
	GHashTable *begun;	   /* by the number of the span */
	uint64_t instants_seen[2]; /* by is_loss, so that a flood of events hides no loss */
	uint64_t spans_seen;
};

static void free_marker(void *data)
{
	struct marker *marker = data;

	annotations_clear(&marker->annotations);
	g_free(marker->name);
	g_free(marker);
}

struct page_events *page_events_new(void)
{
	struct page_events *events = g_new0(struct page_events, 1);

	events->instants = g_ptr_array_new_with_free_func(free_marker);
	events->spans = g_ptr_array_new_with_free_func(free_marker);
	events->begun = table_new(free_marker);
	return events;
}

void page_events_free(struct page_events *events)
{
	if (!events)
		return;
	g_ptr_array_unref(events->instants);
	g_ptr_array_unref(events->spans);
	g_hash_table_unref(events->begun);
	g_free(events);
}

static int compare_starts(const void *left, const void *right)
{
	const struct marker *a = *(struct marker *const *)left, *b = *(struct marker *const *)right;

	return COMPARE(a->start, b->start) ?: COMPARE(b->end, a->end);
}

static int compare_lengths(const void *left, const void *right)
{
	const struct marker *a = *(struct marker *const *)left, *b = *(struct marker *const *)right;

	return COMPARE(b->end - b->start, a->end - a->start);
}

static void keep_longest(GPtrArray *spans)
{
	if (spans->len <= PAGE_ITEMS_MAX)
		return;
	g_ptr_array_sort(spans, compare_lengths);
	g_ptr_array_set_size(spans, PAGE_ITEMS_MAX);
}

static void add_instant(struct page_events *events, struct marker *marker)
{
	if (events->instants_seen[marker->is_loss]++ < PAGE_ITEMS_MAX)
		g_ptr_array_add(events->instants, marker);
	else
		free_marker(marker);
}

static void add_span(struct page_events *events, struct marker *marker, const struct event *end)
{
	marker->function = event_ended_span(end);
	marker->times = end->details->named.times;
	marker->start = MIN(marker->start, marker->times.begin_time ?: UINT64_MAX);
	marker->end = MAX(end->time, marker->start);
	marker->is_still_open = end->details->named.ending == SPAN_STILL_OPEN;
	g_ptr_array_add(events->spans, marker);
	events->spans_seen++;
	if (events->spans->len > PAGE_ITEMS_MAX + PAGE_ITEMS_MAX / 2)
		keep_longest(events->spans);
}

void page_events_add(struct page_events *events, const struct export_job *job,
		     const struct event *event)
{
	if (event->kind != EVENT_INSTANT && event->kind != EVENT_LOST)
		return;
	uint64_t span = instant_span(event);
	struct marker *marker = NULL;

	if (!event_ended_span(event) ||
	    !g_hash_table_steal_extended(events->begun, KEY(span), NULL, (void **)&marker)) {
		marker = g_new(struct marker, 1);
		*marker = (struct marker){ .start = event->time,
					   .task = event->task->index,
					   .is_loss = event->kind == EVENT_LOST,
					   .name = instant_name(event) };
	}
	struct annotations added = { 0 };

	annotations_add(&added, job, event);
	for (int i = 0; i < ANNOTATION_COUNT; i++)
		marker->annotations.text[i] = marker->annotations.text[i] ?: TAKE(added.text[i]);
	annotations_clear(&added);
	if (event_ended_span(event))
		add_span(events, marker, event);
	else if (span && event_phase_begins(event->details->named.phase))
		g_hash_table_insert(events->begun, KEY(span), marker);
	else
		add_instant(events, marker);
}

static gboolean show_lone_begin(G_GNUC_UNUSED void *span, void *data, void *events)
{
	struct marker *marker = data;

	marker->annotations.text[ANNOTATION_PHASE] = g_strdup("begin of a span with no end");
	add_instant(events, marker);
	return true;
}

void page_write_events(struct page_writer *page, struct page_events *events)
{
	g_hash_table_foreach_steal(events->begun, show_lone_begin, events);
	g_ptr_array_sort(events->instants, compare_starts);
	page_begin_list(page, "instants");
	POINTERS_FOREACH (const struct marker, instant, events->instants)
		PAGE_TUPLE(page, 4, instant->task, page_time(page, instant->start),
			   instant->is_loss,
			   page_details(page, &instant->annotations, instant->name));
	page_end_list(page);

	keep_longest(events->spans);
	g_ptr_array_sort(events->spans, compare_starts);
	page_begin_list(page, "spans");
	POINTERS_FOREACH (const struct marker, span, events->spans)
		PAGE_TUPLE(page, 9, span->task, page_function_index(page, span->function),
			   page_time(page, span->start), span->end - span->start,
			   span->times.total_ns, span->times.self_ns, span->times.fresh_ns,
			   span->is_still_open ? GAP_STILL_OPEN : 0,
			   page_details(page, &span->annotations, NULL));
	page_end_list(page);

	uint64_t instants = events->instants_seen[false] + events->instants_seen[true];

	if (instants > events->instants->len)
		page_omission(page, g_strdup_printf("the timeline shows the first %u of %" PRIu64
						    " events",
						    events->instants->len, instants));
	if (events->spans_seen == events->spans->len)
		return;
	output_text(page->output, ",\"lacksSpans\":true");
	page_omission(page,
		      g_strdup_printf("the timeline shows the %u longest of %" PRIu64 " spans",
				      events->spans->len, events->spans_seen));
}
