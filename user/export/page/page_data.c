#include "user/export/page/page_data.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/export/page/page_activity.h"
#include "user/export/page/page_calls.h"
#include "user/export/page/page_events.h"
#include "user/export/page/page_functions.h"
#include "user/export/page/page_samples.h"
#include "user/export/page/page_stalls.h"
#include "user/export/sample_slices.h"
#include "user/view/output/format.h"

static void add_option(GString *options, const char *name, const char *value)
{
	if (value)
		g_string_append_printf(options, "%s%s%s%s", options->len ? " " : "", name,
				       *value ? " " : "", value);
}

/* The options by which the page holds only a part of the trace, for g_free(). */
static char *describe_part(const struct trace_source *source)
{
	const struct filter_options *filter = &source->filter;
	GString *options = g_string_new(NULL);
	g_autofree char *depth = g_strdup_printf("%u", filter->depth);
	g_autofree char *size = g_strdup_printf("%" PRIu64, filter->min_size);
	g_autofree char *time = duration_text(filter->min_time_ns);

	add_option(options, "--tid", source->options.tids);
	add_option(options, "-r", source->options.time_range);
	add_option(options, "--pids", source->samples.pids);
	add_option(options, "--comms", source->samples.comms);
	add_option(options, "--dsos", source->samples.dsos);
	add_option(options, "--symbols", source->samples.symbols);
	if (filter->specs) {
		ARRAY_FOREACH (const struct filter_spec, spec, filter->specs)
			add_option(options, (char[]){ '-', spec->letter, '\0' }, spec->text);
	}
	add_option(options, "-D", filter->depth ? depth : NULL);
	add_option(options, "-t", filter->min_time_ns ? time : NULL);
	add_option(options, "-Z", filter->min_size ? size : NULL);
	add_option(options, "--no-sample", source->samples.hidden ? "" : NULL);
	add_option(options, "--no-libcall", filter->no_libcall ? "" : NULL);
	add_option(options, "--no-event", filter->no_event ? "" : NULL);
	add_option(options, "--no-sched", filter->no_sched ? "" : NULL);
	add_option(options, "--no-sched-preempt", filter->no_sched_preempt ? "" : NULL);
	return g_string_free(options, FALSE);
}

static uint64_t find_origin(const struct export_job *job)
{
	const GArray *samples = job->timed ? job->timed->recording->samples : NULL;

	if (reader_start_time(job->reader))
		return reader_start_time(job->reader);
	return samples && samples->len ? g_array_index(samples, struct sample, 0).time
				       : job->first_time;
}

/* The samples' caveats are left to their writer, which has those of every kind. */
static void add_trace_caveats(struct page_writer *page)
{
	struct export_job of_calls = *page->job;

	of_calls.profile = NULL;
	g_autofree char **caveats = export_caveats(&of_calls);

	for (char **caveat = caveats; *caveat; caveat++)
		page_notice(page, *caveat);
}

/* Why any figure of the calls or of the samples may be too low. */
static void write_gaps(struct page_writer *page, const char *key, unsigned gaps)
{
	g_autofree char *words =
		gaps_describe(gaps & ~(GAPS_OF_CALLS | GAP_NAMES | GAP_BROKEN_CHAINS));

	page_text(page, key, words);
}

static void write_heading(struct page_writer *page)
{
	const struct export_job *job = page->job;
	g_autofree char *part = describe_part(job->source);

	output_text(page->output, "{\"title\":");
	output_json_string(page->output, export_command_line(job));
	page_text(page, "date", export_date(job));
	page_text(page, "part", part);
	write_gaps(page, "callGaps", gaps_of_trace(job->reader));
	write_gaps(page, "sampleGaps", job->timed ? gaps_of_samples(job->timed) : 0);
}

static void write_notices(struct page_writer *page)
{
	page_begin_list(page, "notices");
	POINTERS_FOREACH (const char, text, page->notices) {
		page_begin_item(page);
		output_json_string(page->output, text);
	}
	page_end_list(page);
}

void page_data_write(struct export_job *job)
{
	AUTO(page_functions) struct page_functions *functions = page_functions_new();
	AUTO(page_calls) struct page_calls *calls = page_calls_new(job);
	AUTO(page_events) struct page_events *events = page_events_new();
	AUTO(stretches) struct stretches *activity = stretches_new(PAGE_ITEMS_MAX / 2);
	struct event event;
	struct page_writer page;

	while (!job->profile && export_next_with_samples(job, &event)) {
		page_calls_add(calls, &event);
		page_events_add(events, job, &event);
		page_activity_add(activity, &event);
	}
	page_init(&page, job);
	page.functions = functions;
	page_add_tasks(&page);
	add_trace_caveats(&page);
	page.origin = find_origin(job);
	write_heading(&page);
	page_write_calls(&page, calls);
	page_write_activity(&page, activity);
	page_write_events(&page, events);
	page_write_samples(&page);
	page_write_stalls(&page);
	/* The lists above have added to these. */
	page_write_functions(&page);
	page_write_threads(&page);
	page_write_details(&page);
	write_notices(&page);
	output_text(page.output, "}\n");
	page_clear(&page);
}
