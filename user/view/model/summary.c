#include "user/view/model/summary.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/trace/read/call_run.h"

/* A run goes to one part, and what needs every event in order cannot do without its events. */
static bool takes_runs(const struct summary *summary)
{
	return !summary->functions != !summary->graph && !summary->tasks && !summary->estimates;
}

static void add_runs(struct summary *summary)
{
	struct call_run run;

	/* After a loss, each exit has to be checked for whether its call spanned it. */
	while (!summary->caveats.open_at_loss && reader_begin_run(summary->reader, &run)) {
		if (summary->functions)
			function_stats_add_run(summary->functions, &run);
		else
			call_graph_add_run(summary->graph, &run);
		if (!reader_end_run(summary->reader, &run))
			break;
	}
}

struct error *summary_new(const struct trace_source *source, unsigned parts, struct summary **out)
{
	AUTO(summary) struct summary *summary = g_new0(struct summary, 1);
	struct event event;
	int shown_tid = 0;

	summary->directory = source->directory;
	TRY(reader_new(source->directory, &source->filter, &source->options, &summary->reader));
	if (parts & SUMMARY_FUNCTIONS)
		summary->functions = function_stats_new(parts & SUMMARY_HISTOGRAMS);
	if (parts & SUMMARY_TASKS)
		summary->tasks = ARRAY_NEW(struct task_row);
	if (parts & SUMMARY_GRAPH) {
		summary->graph = call_graph_new(
			CALL_GRAPH_PER_SESSION | (parts & SUMMARY_RANGES ? CALL_GRAPH_RANGES : 0) |
			(parts & SUMMARY_OVERLOADS ? CALL_GRAPH_KEEP_OVERLOADS : 0));
		call_graph_graft_forks(summary->graph, summary->reader);
		TRY(graph_estimates_new(summary->graph, summary->reader, source,
					&summary->estimates));
	}
	bool with_runs = takes_runs(summary);

	while (reader_next(summary->reader, &event)) {
		if (summary->functions)
			function_stats_add(summary->functions, &event);
		if (summary->estimates)
			graph_estimates_add(summary->estimates, &event);
		else if (summary->graph)
			call_graph_add(summary->graph, &event);
		if (summary->tasks)
			task_stats_add(summary->tasks, &event);
		caveats_add(&summary->caveats, &event);
		shown_tid = event.task->tid;
		if (with_runs)
			add_runs(summary);
	}
	TRY(reader_take_error(summary->reader));
	if (summary->functions) {
		TRY(trace_coverage_new(summary->reader, shown_tid, &summary->coverage));
		function_stats_add_coverage(summary->functions, summary->reader, summary->coverage);
	}
	summary->gaps = gaps_of_trace(summary->reader);
	if (summary->graph) {
		call_graph_add_gaps(summary->graph, summary->gaps);
		call_graph_mark_inlined(summary->graph, summary->reader);
	}
	if (summary->estimates)
		graph_estimates_finish(summary->estimates);
	*out = TAKE(summary);
	return NULL;
}

struct error *summary_new_or_sampled(const struct trace_source *source, unsigned parts,
				     struct summary **out)
{
	struct sample_profile *profile = NULL;

	TRY(sample_profile_new(source, &profile));
	if (!profile)
		return summary_new(source, parts, out);
	struct summary *summary = *out = g_new0(struct summary, 1);

	summary->directory = source->directory;
	summary->profile = profile;
	summary->reader = profile->reader;
	/* A tree of samples has a branch of its own for the broken chains. */
	summary->gaps = gaps_of_samples(profile) & ~GAP_BROKEN_CHAINS;
	summary->functions = function_stats_new(false);
	summary->graph = call_graph_new(CALL_GRAPH_PER_SESSION);
	sample_profile_sum(profile, summary->graph, summary->functions);
	call_graph_add_gaps(summary->graph, summary->gaps);
	return NULL;
}

struct call_graph *summary_merge_calls(const struct summary *summary, GPtrArray *nodes)
{
	struct call_graph *merged = call_graph_merge(nodes);

	if (summary->profile) {
		call_graph_sort(merged);
		call_nodes_sort(nodes);
	}
	return merged;
}

unsigned summary_all_gaps(const struct summary *summary)
{
	return summary->profile ? gaps_of_samples(summary->profile)
				: gaps_of_stream(summary->reader);
}

void summary_warn(const struct summary *summary)
{
	if (summary->profile) {
		sample_profile_warn(summary->profile);
		sample_profile_mention_rest(summary->profile);
	} else {
		caveats_warn(&summary->caveats, summary->reader, summary->directory);
		samples_mention(summary->directory);
	}
}

void summary_free(struct summary *summary)
{
	if (!summary)
		return;
	caveats_clear(&summary->caveats);
	call_graph_free(summary->graph);
	graph_estimates_free(summary->estimates);
	g_clear_pointer(&summary->tasks, g_array_unref);
	function_stats_free(summary->functions);
	trace_coverage_free(summary->coverage);
	if (summary->profile)
		sample_profile_free(summary->profile);
	else
		reader_free(summary->reader);
	g_free(summary);
}

static const struct trace_function *function_at(const struct summary *summary, unsigned index)
{
	if (!summary->profile)
		return reader_function(summary->reader, index);
	const struct sample_frame *frame = sample_reader_frame(summary->profile->samples, index);

	return frame ? &frame->function : NULL;
}

struct error *summary_no_such_function(const struct summary *summary, const char *name)
{
	struct error *err = error_new("%s shows no %s '%s'", summary->directory,
				      summary->profile ? "sample in" : "call to", name);
	const struct trace_function *function;

	for (unsigned i = 0; (function = function_at(summary, i)); i++) {
		if (function_answers_to(function, name))
			return error_hint(err, "loosen the filters that hide it");
	}
	for (unsigned i = 0; (function = function_at(summary, i)); i++) {
		if (strcasestr(function->name, name))
			return error_hint(err, "did you mean '%s'?", function->name);
	}
	return error_hint(err, "give a name as `bputrace report` prints it");
}
