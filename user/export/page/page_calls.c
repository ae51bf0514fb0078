#include "user/export/page/page_calls.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/export/flame_layout.h"
#include "user/export/longest_calls.h"
#include "user/export/page/page_functions.h"

/* The page's own mark, in a bit that enum call_mark and enum gap leave free. */
#define MARK_ALREADY_OPEN (1U << MARK_KINDS)
#define OVERHEAD_NAMES_MAX 10

struct page_calls {
	struct longest_calls *longest;
	struct call_graph *graph;
	struct function_stats *stats;
	int shown_tid;
};

struct page_calls *page_calls_new(const struct export_job *job)
{
	struct page_calls *calls = g_new(struct page_calls, 1);

	*calls = (struct page_calls){ longest_calls_new(job, PAGE_ITEMS_MAX), call_graph_new(0),
				      function_stats_new(false), 0 };
	return calls;
}

void page_calls_free(struct page_calls *calls)
{
	if (!calls)
		return;
	longest_calls_free(calls->longest);
	call_graph_free(calls->graph);
	function_stats_free(calls->stats);
	g_free(calls);
}

void page_calls_add(struct page_calls *calls, const struct event *event)
{
	longest_calls_add(calls->longest, event);
	if (event->function && event->function->kind == FUNCTION_SAMPLED)
		return;
	call_graph_add(calls->graph, event);
	function_stats_add(calls->stats, event);
	calls->shown_tid = event->task->tid;
}

static unsigned marks_of(const struct kept_call *call)
{
	if (!call->annotations)
		return 0;
	return call->marks | (call->annotations->text[ANNOTATION_ENTRY] ? MARK_ALREADY_OPEN : 0) |
	       (call->annotations->text[ANNOTATION_EXIT] ? GAP_STILL_OPEN : 0);
}

/* The words of each bit in a set of marks. */
static void write_mark_words(struct page_writer *page)
{
	page_begin_list(page, "markWords");
	for (unsigned bit = 1; bit <= GAPS_OF_CALLS; bit <<= 1) {
		g_autofree char *words = gaps_describe(bit);

		page_begin_item(page);
		output_printf(page->output, "\"%s\"",
			      bit == MARK_ALREADY_OPEN ? "already open" : words ?: "");
	}
	page_end_list(page);
}

static void write_kept(struct page_writer *page, const GArray *kept)
{
	page_begin_list(page, "calls");
	ARRAY_FOREACH (const struct kept_call, call, kept)
		PAGE_TUPLE(page, 6, call->task, call->depth,
			   page_function_index(page, call->function), page_time(page, call->start),
			   call->length_ns, call->self_ns, call->callees, call->overhead_ns,
			   marks_of(call), call->waited_ns,
			   page_details(page, call->annotations, NULL));
	page_end_list(page);
}

/* The page sums the calls up by itself, so it needs these only if it lacks some. */
static void write_paths(struct page_writer *page, struct call_graph *graph)
{
	g_autoptr(GArray) frames = flame_layout(graph, PAGE_ITEMS_MAX);

	page_begin_list(page, "paths");
	ARRAY_FOREACH (const struct flame_frame, frame, frames) {
		const struct call_node *node = frame->node;

		PAGE_TUPLE(page, 5, node->depth - 1, page_function_index(page, node->function),
			   node->calls, node->total_ns, node->self_ns, node->overhead_ns,
			   node->marks & GAPS_OF_CALLS);
	}
	page_end_list(page);
	page_omission(page, flame_layout_caveat(graph, frames));
}

static void write_rows(struct page_writer *page, const struct function_stats *stats)
{
	const struct function_row *row;

	page_begin_list(page, "rows");
	for (unsigned i = 0; (row = function_stats_row(stats, i)); i++)
		PAGE_TUPLE(page, 10, page_function_index(page, row->function), row->calls,
			   row->total_ns, row->self_ns, row->all_calls_ns, row->total.min_ns,
			   row->total.max_ns, row->overhead_ns, row->gaps & GAPS_OF_CALLS,
			   row->unwatched_ns);
	page_end_list(page);
}

static char *describe_overhead(const struct function_stats *stats)
{
	g_autoptr(GString) names = g_string_new(NULL);
	const struct function_row *row;
	unsigned count = 0;

	for (unsigned i = 0; (row = function_stats_row(stats, i)); i++) {
		uint64_t on_cpu_ns = row->total_ns - row->off_cpu_ns;

		if (row->calls_beneath && is_mostly_overhead(on_cpu_ns, row->overhead_ns) &&
		    count++ < OVERHEAD_NAMES_MAX)
			g_string_append_printf(names, "%s%s (%.0f%%)", names->len ? ", " : "",
					       function_label(row->function),
					       100.0 * row->overhead_ns / MAX(on_cpu_ns, 1));
	}
	if (count > OVERHEAD_NAMES_MAX)
		g_string_append_printf(names, " and %u more", count - OVERHEAD_NAMES_MAX);
	return count ? g_strconcat("tracing the calls beneath took most of the CPU time of ",
				   names->str, NULL)
		     : NULL;
}

static char *describe_folding(const struct timeline_counts *counts, const GArray *kept)
{
	uint64_t seen = counts->calls + counts->waits + counts->sampled;

	if (kept->len == seen)
		return NULL;
	return g_strdup_printf("the timeline shows the %u longest of %" PRIu64
			       " calls%s%s and folds the rest, up to %" PRIu64
			       " ns each, into their callers; narrow the export with -r or -F",
			       kept->len, seen, counts->waits ? " and waits" : "",
			       counts->sampled ? " and sampled frames" : "",
			       counts->longest_folded_ns);
}

void page_write_calls(struct page_writer *page, struct page_calls *calls)
{
	struct reader *reader = page->job->reader;
	struct timeline_counts seen;
	const GArray *kept = longest_calls_finish(calls->longest, &seen);
	char *folding = describe_folding(&seen, kept);
	struct trace_coverage *coverage = NULL;
	const struct trace_task *task;

	for (unsigned i = 0; (task = reader_task(reader, i)); i++)
		g_array_index(page->threads, struct page_thread, i).calls =
			longest_calls_seen_in(calls->longest, task);
	if (calls->shown_tid)
		page->job->error = trace_coverage_new(reader, calls->shown_tid, &coverage);
	function_stats_add_coverage(calls->stats, reader, coverage);
	output_printf(page->output, ",\"recorded\":%" PRIu64, trace_coverage_recorded_ns(coverage));
	trace_coverage_free(coverage);

	page_notice(page, describe_overhead(calls->stats));
	page_omission(page, folding);
	write_mark_words(page);
	write_rows(page, calls->stats);
	write_kept(page, kept);
	if (folding)
		write_paths(page, calls->graph);
}
