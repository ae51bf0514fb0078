/* One page that holds its script, its style and the trace. ../page/common.js describes the data. */
#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/export/flame_layout.h"
#include "user/export/formats/formats.h"
#include "user/export/longest_calls.h"
#include "user/export/sample_slices.h"
#include "user/view/model/name_index.h"
#include "user/view/output/format.h"

/* Of calls, of flame graph frames and of instants, each. */
#define PAGE_ITEMS_MAX 200000
#define SHA256_BYTES 32

EMBED_TEXT(page_body, "user/export/page/body.html");
EMBED_TEXT(page_style, "user/export/page/style.css");
EMBED_TEXT(page_common, "user/export/page/common.js");
EMBED_TEXT(page_chart, "user/export/page/chart.js");
EMBED_TEXT(page_input, "user/export/page/input.js");
EMBED_TEXT(page_table, "user/export/page/table.js");
EMBED_TEXT(page_main, "user/export/page/main.js");

struct instant {
	unsigned task;
	uint64_t time;
	bool is_loss;
	char *name;
};

struct page {
	struct export_job *job;
	struct output *output;
	struct longest_calls *timeline;
	struct timeline_counts seen;
	struct call_graph *graph;
	struct function_stats *stats;
	struct name_index names;	   /* a function's place in the page's list */
	const struct trace_function *wait; /* NULL if no thread waited */
	unsigned first_sampled;		   /* the place of the first sampled function */
	GArray *instants;
	uint64_t instants_seen[2]; /* by is_loss, so that a flood of events hides no loss */
	bool list_started;
};

static void add_instant(struct page *page, const struct event *event)
{
	struct instant instant = { event->task->index, event->time, event->kind == EVENT_LOST,
				   NULL };

	if (page->instants_seen[instant.is_loss]++ >= PAGE_ITEMS_MAX)
		return;
	instant.name = instant_name(event);
	g_array_append_val(page->instants, instant);
}

static void read_trace(struct page *page)
{
	struct event event;

	while (export_next_with_samples(page->job, &event)) {
		longest_calls_add(page->timeline, &event);
		if (event.function && event.function->kind == FUNCTION_SAMPLED)
			continue;
		call_graph_add(page->graph, &event);
		function_stats_add(page->stats, &event);
		if (event.kind == EVENT_LOST || event.kind == EVENT_INSTANT)
			add_instant(page, &event);
		else if (event.kind == EVENT_WAIT)
			page->wait = event.function;
	}
}

static void begin_list(struct page *page, const char *key)
{
	output_printf(page->output, ",\n\"%s\":[", key);
	page->list_started = false;
}

static void begin_item(struct page *page)
{
	output_text(page->output, page->list_started ? ",\n" : "\n");
	page->list_started = true;
}

static void end_list(struct page *page)
{
	output_char(page->output, ']');
}

static void begin_tuple(struct page *page, const uint64_t *numbers, size_t count)
{
	begin_item(page);
	for (size_t i = 0; i < count; i++) {
		output_char(page->output, i ? ',' : '[');
		output_decimal(page->output, numbers[i]);
	}
}

/* Starts an item that is itself a list, with these numbers. */
#define BEGIN_TUPLE(page, ...) \
	begin_tuple(page, (uint64_t[]){ __VA_ARGS__ }, G_N_ELEMENTS(((uint64_t[]){ __VA_ARGS__ })))

static void add_text(struct page *page, const char *text)
{
	output_char(page->output, ',');
	output_json_string(page->output, text ?: "");
}

static void write_sampled_functions(struct page *page)
{
	const struct trace_function *function;

	for (unsigned i = 0; (function = sample_slices_function(page->job->slices, i)); i++) {
		g_autofree char *name =
			g_strconcat(SAMPLE_SLICE_MARK, function_label(function), NULL);

		begin_item(page);
		output_text(page->output, "{\"name\":");
		output_json_string(page->output, name);
		output_text(page->output, ",\"module\":");
		output_json_string(page->output, function->module);
		output_printf(page->output, ",\"hue\":%u,\"isSampled\":true}",
			      function_hue(function));
	}
}

static unsigned place_of(struct page *page, const struct trace_function *function)
{
	return function->kind == FUNCTION_SAMPLED ? page->first_sampled + function->index
						  : name_index_get(&page->names, function);
}

/* This must precede the calls and frames, so that a function's number is its index in this list. */
static void write_functions(struct page *page)
{
	const struct function_row *row;

	begin_list(page, "functions");
	for (unsigned i = 0; (row = function_stats_row(page->stats, i)); i++) {
		page->first_sampled = name_index_get(&page->names, row->function) + 1;
		begin_item(page);
		output_text(page->output, "{\"name\":");
		output_json_string(page->output, function_label(row->function));
		output_text(page->output, ",\"module\":");
		output_json_string(page->output, row->function->module ?: "");
		output_printf(page->output,
			      ",\"hue\":%u,\"offCpu\":%s,\"calls\":%" PRIu64 ",\"total\":%" PRIu64
			      ",\"self\":%" PRIu64 ",\"mean\":%" PRIu64 ",\"min\":%" PRIu64
			      ",\"max\":%" PRIu64 ",\"overhead\":%" PRIu64 "}",
			      function_hue(row->function),
			      function_is_off_cpu(row->function) ? "true" : "false", row->calls,
			      row->total_ns, row->self_ns, row->all_calls_ns / MAX(row->calls, 1),
			      row->total.min_ns, row->total.max_ns, row->overhead_ns);
	}
	if (page->wait) {
		page->first_sampled = name_index_get(&page->names, page->wait) + 1;
		begin_item(page);
		output_printf(page->output, "{\"name\":\"%s\",\"module\":\"\",\"isWait\":true}",
			      page->wait->name);
	}
	write_sampled_functions(page);
	end_list(page);
}

static void write_threads(struct page *page)
{
	const struct trace_task *task;

	begin_list(page, "threads");
	for (unsigned i = 0; (task = reader_task(page->job->reader, i)); i++) {
		begin_item(page);
		output_printf(page->output,
			      "{\"tid\":%d,\"pid\":%d,\"calls\":%" PRIu64 ",\"name\":", task->tid,
			      task->pid, longest_calls_seen_in(page->timeline, task));
		output_json_string(page->output, task->name);
		output_char(page->output, '}');
	}
	end_list(page);
}

static void add_annotations(struct page *page, char *const *text)
{
	g_autoptr(GString) warnings = g_string_new(NULL);

	for (int i = ANNOTATION_ENTRY; i <= ANNOTATION_MARKS; i++) {
		if (text[i])
			g_string_append_printf(warnings, "%s%s", warnings->len ? ", " : "",
					       text[i]);
	}
	if (text[ANNOTATION_OVERHEAD])
		g_string_append_printf(warnings, "%s" OVERHEAD_WORDS " (%s)",
				       warnings->len ? ", " : "", text[ANNOTATION_OVERHEAD]);
	add_text(page, warnings->str);
	add_text(page, text[ANNOTATION_ARGUMENTS]);
	add_text(page, text[ANNOTATION_RETVAL]);
	add_text(page, text[ANNOTATION_SRCLINE]);
}

static void write_calls(struct page *page, const GArray *calls)
{
	begin_list(page, "calls");
	ARRAY_FOREACH (const struct kept_call, call, calls) {
		BEGIN_TUPLE(page, call->task, call->depth, place_of(page, call->function),
			    call->start - page->job->first_time, call->length_ns, call->self_ns,
			    call->callees);
		if (call->annotations)
			add_annotations(page, call->annotations->text);
		/* A call that waited always has annotations, so this lands at a fixed index. */
		if (call->waited_ns)
			output_printf(page->output, ",%" PRIu64, call->waited_ns);
		end_list(page);
	}
	end_list(page);
}

static void write_instants(struct page *page)
{
	begin_list(page, "instants");
	ARRAY_FOREACH (const struct instant, instant, page->instants) {
		BEGIN_TUPLE(page, instant->task, instant->time - page->job->first_time,
			    instant->is_loss);
		add_text(page, instant->name);
		end_list(page);
	}
	end_list(page);
}

static const char *frame_warning(const struct call_node *node)
{
	if (is_mostly_overhead(node->total_ns, node->overhead_ns))
		return node->marks ? "holds incomplete calls, " OVERHEAD_WORDS : OVERHEAD_WORDS;
	return node->marks ? "holds incomplete calls" : NULL;
}

static void write_frames(struct page *page, const GArray *frames)
{
	begin_list(page, "frames");
	ARRAY_FOREACH (const struct flame_frame, frame, frames) {
		const struct call_node *node = frame->node;

		BEGIN_TUPLE(page, 0, node->depth - 1, name_index_get(&page->names, node->function),
			    frame->offset_ns, call_node_net_ns(node), node->self_ns, node->calls);
		if (node->marks || node->overhead_ns)
			add_text(page, frame_warning(node));
		if (node->overhead_ns)
			output_printf(page->output, ",\"\",\"\",\"\",0,%" PRIu64,
				      node->overhead_ns);
		end_list(page);
	}
	end_list(page);
}

static void write_notice(struct page *page, const char *text)
{
	begin_item(page);
	output_json_string(page->output, text);
}

/* Frees `text`. It also goes to stderr, because only whoever runs dump can narrow the export. */
static void write_omission(struct page *page, char *text)
{
	if (text) {
		write_notice(page, text);
		notice("%s", text);
	}
	g_free(text);
}

static char *describe_folding(const struct timeline_counts *counts, const GArray *calls)
{
	uint64_t seen = counts->calls + counts->waits + counts->sampled;

	if (calls->len == seen)
		return NULL;
	return g_strdup_printf("the timeline shows the %u longest of %" PRIu64
			       " calls%s%s and folds the rest, up to %" PRIu64
			       " ns each, into their callers; narrow the export with -r or -F",
			       calls->len, seen, counts->waits ? " and waits" : "",
			       counts->sampled ? " and sampled frames" : "",
			       counts->longest_folded_ns);
}

static void write_notices(struct page *page, const GArray *calls, const GArray *frames)
{
	g_auto(GStrv) caveats = export_caveats(page->job);
	uint64_t instants = page->instants_seen[false] + page->instants_seen[true];

	begin_list(page, "notices");
	for (char **caveat = caveats; *caveat; caveat++)
		write_notice(page, *caveat);
	write_omission(page, describe_folding(&page->seen, calls));
	write_omission(page, flame_layout_caveat(page->graph, frames));
	if (instants > page->instants->len)
		write_omission(page, g_strdup_printf("the timeline shows the first %u of %" PRIu64
						     " events",
						     page->instants->len, instants));
	end_list(page);
}

static void write_sampling(struct output *output, const struct sample_profile *profile)
{
	output_printf(output, ",\"sampling\":{\"kind\":\"%s\",\"count\":%" PRIu64 "}",
		      sample_kind_text(profile->kind), sample_profile_shown(profile).count);
}

static void write_data(struct page *page)
{
	const GArray *calls = longest_calls_finish(page->timeline, &page->seen);
	g_autoptr(GArray) frames = flame_layout(page->graph, PAGE_ITEMS_MAX);

	output_text(page->output, "{\"title\":");
	output_json_string(page->output, export_command_line(page->job));
	output_text(page->output, ",\"date\":");
	output_json_string(page->output, export_date(page->job));
	output_printf(page->output, ",\"duration\":%" PRIu64 ",\"flameTotal\":%" PRIu64,
		      page->job->last_time - page->job->first_time,
		      call_node_net_ns(call_graph_root(page->graph, NULL)));
	if (page->job->profile)
		write_sampling(page->output, page->job->profile);
	write_notices(page, calls, frames);
	write_functions(page);
	write_threads(page);
	write_calls(page, calls);
	write_instants(page);
	write_frames(page, frames);
	output_text(page->output, "}\n");
}

static char *sha256_base64(const char *text)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	uint8_t digest[SHA256_BYTES];
	size_t size = sizeof(digest);

	g_checksum_update(checksum, (const uint8_t *)text, -1);
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

static void write_page(struct page *page)
{
	g_autofree char *script =
		g_strconcat(page_common, page_chart, page_input, page_table, page_main, NULL);
	g_autofree char *hash = sha256_base64(script);

	/* The policy lets the page load nothing and run no script but ours. */
	output_printf(page->output,
		      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		      "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
		      "<meta name=\"viewport\" content=\"width=device-width\">\n"
		      "<title>bputrace</title>\n<style>\n%s</style>\n%s"
		      "<script id=\"trace\" type=\"application/json\">\n",
		      hash, page_style, page_body);
	write_data(page);
	output_printf(page->output, "</script>\n<script>%s</script>\n</html>\n", script);
}

void export_html(struct export_job *job)
{
	AUTO(longest_calls) struct longest_calls *timeline = longest_calls_new(job, PAGE_ITEMS_MAX);
	AUTO(call_graph) struct call_graph *graph = call_graph_new(0);
	AUTO(function_stats) struct function_stats *stats = function_stats_new(false);
	g_autoptr(GArray) instants = ARRAY_NEW(struct instant);
	struct page page = { .job = job,
			     .output = job->output,
			     .timeline = timeline,
			     .graph = graph,
			     .stats = stats,
			     .instants = instants };

	if (job->profile)
		sample_profile_sum(job->profile, graph, stats);
	else
		read_trace(&page);
	write_page(&page);
	ARRAY_FOREACH (struct instant, instant, instants)
		g_free(instant->name);
	name_index_clear(&page.names);
}
