#include "user/export/page/page_stalls.h"

#include <inttypes.h>

#include "schema/turns.h"
#include "user/base/containers.h"
#include "user/trace/common/time_range.h"
#include "user/trace/read/turn_reader.h"
#include "user/view/stalls/stall_finder.h"
#include "user/view/stalls/stall_text.h"

#define STALLS_MAX 10000

struct kept_stall {
	struct sample_turn_record turn;
	char *json;
};

struct stall_list {
	const struct page_writer *page;
	struct time_range range;
	GArray *kept; /* cut back to the longest when there are twice as many */
	uint64_t seen;
};

static void clear_stall(void *stall)
{
	g_free(((struct kept_stall *)stall)->json);
}

static int compare_durations(const void *left, const void *right)
{
	const struct kept_stall *a = left, *b = right;

	return COMPARE(turn_duration(&b->turn), turn_duration(&a->turn));
}

static void keep_longest(GArray *kept)
{
	g_array_sort(kept, compare_durations);
	g_array_set_size(kept, MIN(kept->len, STALLS_MAX));
}

/* A stall that only reaches into -r is kept whole. */
static bool is_selected(const struct page_writer *page, const struct time_range *range,
			const struct sample_turn_record *turn)
{
	const struct trace_source *source = page->job->source;
	bool picks_threads = source->options.tids || source->samples.pids || source->samples.comms;

	return turn->end >= time_bound_resolve(range->start, page->origin) &&
	       turn->start <= time_bound_resolve(range->stop, page->origin) &&
	       (!picks_threads || page_shows_thread(page, turn->tid));
}

static void add_stall(void *context, const struct stall *stall, bool lasts)
{
	struct stall_list *list = context;

	if (!is_selected(list->page, &list->range, &stall->turn))
		return;
	g_autoptr(GString) json = g_string_new(NULL);
	AUTO(output) struct output *output = output_new_string(json);

	stall_print_json(output, stall, lasts);
	output_flush(output);
	struct kept_stall kept = { stall->turn, g_strchomp(g_strdup(json->str)) };

	g_array_append_val(list->kept, kept);
	list->seen++;
	if (list->kept->len >= 2 * STALLS_MAX)
		keep_longest(list->kept);
}

void page_write_stalls(struct page_writer *page)
{
	const struct export_job *job = page->job;
	uint64_t min_ns = job->filter->min_time_ns >= LONG_TURN_NS ? job->filter->min_time_ns
								   : DEFAULT_STALL_NS;
	g_autoptr(GArray) kept = ARRAY_NEW(struct kept_stall);
	struct stall_list list = { .page = page, .kept = kept };
	AUTO(stall_finder)
	struct stall_finder *finder = stall_finder_new(&(struct stall_finder_options){
		min_ns, job->filter->demangle, add_stall, &list, job->filter->folding });

	g_array_set_clear_func(kept, clear_stall);
	/* The range has been checked, and a trace in which no loop was watched just has no stalls.
	 */
	if (job->timed)
		error_free(time_range_parse(job->source->options.time_range, &list.range)
				   ?: turns_read(job->directory, &finder->watcher));
	keep_longest(kept);
	output_printf(page->output, ",\"shortestStall\":%" PRIu64, min_ns);
	page_begin_list(page, "stalls");
	ARRAY_FOREACH (const struct kept_stall, stall, kept) {
		const struct sample_turn_record *turn = &stall->turn;

		page_begin_item(page);
		output_printf(page->output,
			      "{\"thread\":%u,\"start\":%" PRId64 ",\"end\":%" PRId64
			      ",\"beganEarlier\":%s,\"report\":",
			      page_thread_index(page, turn->pid, turn->tid, NULL),
			      page_time(page, turn->start), page_time(page, turn->end),
			      turn->flags & TURN_BEGAN_EARLIER ? "true" : "false");
		output_text(page->output, stall->json);
		output_char(page->output, '}');
	}
	page_end_list(page);
	if (list.seen > kept->len)
		page_omission(page,
			      g_strdup_printf("the page has the %u longest of %" PRIu64 " stalls",
					      kept->len, list.seen));
}
