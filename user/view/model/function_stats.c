#include "user/view/model/function_stats.h"

#include "user/base/containers.h"
#include "user/base/inline.h"
#include "user/trace/read/call_run.h"
#include "user/view/model/gaps.h"
#include "user/view/model/name_index.h"

#define PAGE_FUNCTIONS 64

/*
 * How many calls to each function one task has open, which detects recursion without a walk over
 * the stack. A page is allocated only once the task has called one of its functions.
 */
struct open_counts {
	unsigned **pages;
	unsigned length;
};

struct function_stats {
	struct name_index names;
	GArray *rows; /* struct function_row, by name */
	GArray *open; /* struct open_counts, by task */
	bool with_histograms;
};

struct function_stats *function_stats_new(bool with_histograms)
{
	struct function_stats *stats = g_new0(struct function_stats, 1);

	stats->rows = ARRAY_NEW(struct function_row);
	stats->open = ARRAY_NEW(struct open_counts);
	stats->with_histograms = with_histograms;
	return stats;
}

void function_stats_free(struct function_stats *stats)
{
	if (!stats)
		return;
	ARRAY_FOREACH (struct function_row, row, stats->rows)
		histogram_clear(&row->histogram);
	ARRAY_FOREACH (struct open_counts, counts, stats->open) {
		for (unsigned page = 0; page < counts->length; page++)
			g_free(counts->pages[page]);
		g_free(counts->pages);
	}
	name_index_clear(&stats->names);
	g_array_unref(stats->rows);
	g_array_unref(stats->open);
	g_free(stats);
}

G_GNUC_NO_INLINE static unsigned *add_page(struct open_counts *counts, unsigned page)
{
	if (page >= counts->length)
		counts->pages = g_renew(unsigned *, counts->pages, page + 1);
	while (page >= counts->length)
		counts->pages[counts->length++] = NULL;
	return counts->pages[page] = g_new0(unsigned, PAGE_FUNCTIONS);
}

/* Returns NULL if the count has no page yet. */
static inline unsigned *find_open_calls(struct open_counts counts,
					const struct trace_function *called)
{
	/* Overloads share a row, so one that calls another must not add its time twice. */
	unsigned function = function_identity(called)->index;
	unsigned page = function / PAGE_FUNCTIONS;

	return G_LIKELY(page < counts.length && counts.pages[page])
		       ? counts.pages[page] + function % PAGE_FUNCTIONS
		       : NULL;
}

static inline unsigned *open_calls(struct function_stats *stats, const struct event *event)
{
	struct open_counts *counts =
		ARRAY_SLOT(struct open_counts, stats->open, event->task->index);
	unsigned function = function_identity(event->function)->index;

	return find_open_calls(*counts, event->function)
		       ?: add_page(counts, function / PAGE_FUNCTIONS) + function % PAGE_FUNCTIONS;
}

G_GNUC_NO_INLINE static void add_row(struct function_stats *stats)
{
	struct function_row row = { .total = NO_DURATIONS, .self = NO_DURATIONS };

	g_array_append_val(stats->rows, row);
}

static inline struct function_row *row_of(struct function_stats *stats,
					  const struct trace_function *function)
{
	unsigned name = name_index_get(&stats->names, function);

	if (G_UNLIKELY(name == stats->rows->len))
		add_row(stats);
	return &g_array_index(stats->rows, struct function_row, name);
}

/* Adds what calls and spans have in common. */
ALWAYS_INLINE static void count(const struct function_stats *stats, struct function_row *row,
				const struct event *event)
{
	row->calls++;
	row->all_calls_ns += event->total_ns;
	row->self_ns += event->self_ns;
	duration_range_add(&row->total, event->total_ns);
	duration_range_add(&row->self, event->self_ns);
	if (G_UNLIKELY(stats->with_histograms)) {
		histogram_add(&row->histogram, event->total_ns);
		row->total_squares += (double)event->total_ns * (double)event->total_ns;
		row->self_squares += (double)event->self_ns * (double)event->self_ns;
	}
}

ALWAYS_INLINE static void count_call(const struct function_stats *stats, struct function_row *row,
				     const struct event *event, bool outermost)
{
	/* Masked, because a branch on recursion is hard to predict. */
	uint64_t mask = -(uint64_t)outermost;

	count(stats, row, event);
	/* A run may have counted a later call already. */
	if (G_LIKELY(event->time >= row->last_return) || event->made_up) {
		row->function = event->function;
		row->last_return = event->time;
	}
	row->gaps |= gaps_of_exit(event);
	row->total_ns += mask & event->total_ns;
	row->overhead_ns += mask & event->overhead_ns;
	row->off_cpu_ns += mask & event->off_cpu_ns;
	row->calls_beneath += mask & event->calls_beneath;
}

G_GNUC_NO_INLINE static void count_span(struct function_stats *stats, const struct event *end)
{
	struct function_row *row = row_of(stats, event_ended_span(end));

	count(stats, row, end);
	row->function = event_ended_span(end);
	row->gaps |= end->details->named.ending == SPAN_STILL_OPEN ? GAP_STILL_OPEN : 0;
	row->total_ns += end->details->named.times.fresh_ns;
}

void function_stats_add(struct function_stats *stats, const struct event *event)
{
	if (event->kind == EVENT_ENTRY)
		++*open_calls(stats, event);
	else if (event->kind == EVENT_EXIT)
		count_call(stats, row_of(stats, event->function), event,
			   --*open_calls(stats, event) == 0);
	else if (event_ended_span(event))
		count_span(stats, event);
}

/* Rows are in the order of their first returns, so the run ends before one. */
void function_stats_add_run(struct function_stats *stats, struct call_run *shared)
{
	/* A local copy stays in registers. */
	struct call_run run = *shared;
	struct open_counts counts = *ARRAY_SLOT(struct open_counts, stats->open, run.task->index);
	struct function_row *rows = (struct function_row *)stats->rows->data;

	while (call_run_goes_on(&run)) {
		if (call_run_is_at_entry(&run)) {
			const struct trace_function *function = call_run_entering(&run);
			unsigned *open = function ? find_open_calls(counts, function) : NULL;

			if (!open)
				break;
			unsigned known = name_index_find(&stats->names, function);

			if (known && call_run_is_at_leaf(&run)) {
				struct event exit = call_run_take_leaf(&run);

				count_call(stats, &rows[known - 1], &exit, *open == 0);
			} else {
				++*open;
				call_run_enter(&run);
			}
		} else {
			const struct trace_function *function = call_run_leaving(&run);
			unsigned *open = function ? find_open_calls(counts, function) : NULL;
			unsigned known = open ? name_index_find(&stats->names, function) : 0;

			if (!known)
				break;
			struct event exit = call_run_leave(&run);

			count_call(stats, &rows[known - 1], &exit, --*open == 0);
		}
	}
	*shared = run;
}

void function_stats_add_samples(struct function_stats *stats,
				const struct trace_function *const *frames, unsigned depth,
				uint64_t count, uint64_t weight_ns)
{
	g_autoptr(GHashTable) seen = table_new(NULL);

	for (unsigned level = 0; level < depth; level++) {
		unsigned name = name_index_get(&stats->names, frames[level]);
		struct function_row *row = ARRAY_SLOT(struct function_row, stats->rows, name);

		row->function = frames[level];
		if (g_hash_table_add(seen, KEY(name))) {
			row->calls += count;
			row->total_ns += weight_ns;
		}
		if (level == depth - 1)
			row->self_ns += weight_ns;
	}
}

void function_stats_add_coverage(struct function_stats *stats, const struct reader *reader,
				 const struct trace_coverage *coverage)
{
	g_autoptr(GHashTable) rows = table_new(NULL);
	const struct trace_function *function;

	ARRAY_FOREACH (struct function_row, row, stats->rows)
		g_hash_table_insert(rows, (void *)function_identity(row->function), row);
	/* A row of overloads is as incomplete as the least watched of them. */
	for (unsigned i = 0; (function = reader_function(reader, i)); i++) {
		struct function_row *row = g_hash_table_lookup(rows, function_identity(function));
		uint64_t unwatched_ns = trace_coverage_unwatched_ns(coverage, function);

		if (row && reader_inlined_copies(reader, function))
			row->gaps |= GAP_INLINED;
		if (!row || unwatched_ns <= row->unwatched_ns)
			continue;
		row->unwatched_ns = unwatched_ns;
		row->gaps |= GAP_PART_WATCHED;
	}
}

const struct function_row *function_stats_row(const struct function_stats *stats, unsigned index)
{
	if (index >= stats->rows->len)
		return NULL;
	return &g_array_index(stats->rows, struct function_row, index);
}

uint64_t function_row_percentile(const struct function_row *row, unsigned percent)
{
	uint64_t rank = (row->calls * percent + 99) / 100;

	if (rank >= row->calls)
		return row->total.max_ns;
	if (rank <= 1)
		return row->total.min_ns;
	uint64_t estimate = histogram_value_at(&row->histogram, rank);

	return CLAMP(estimate, row->total.min_ns, row->total.max_ns);
}
