#include "user/view/text/graph.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/view/output/format.h"
#include "user/view/text/gap_marks.h"
#include "user/view/text/graph_layout.h"
#include "user/view/text/graph_tasks.h"
#include "user/view/text/report_text.h"

struct graph {
	const struct report_options *options;
	const char *function;
	unsigned fields;
	/* These two filters are applied while printing, and not by the reader. */
	unsigned depth_below_function; /* 0 for no limit */
	uint64_t min_task_ns;
	struct summary *summary;
	GPtrArray *sessions; /* those with something to show, in the order shown */
};

/* uftrace's order: the highest process id first, and within a process the latest session. */
static int compare_sessions(const void *first, const void *second)
{
	const struct trace_session *a = *(void *const *)first, *b = *(void *const *)second;

	return COMPARE(b->pid, a->pid) ?: COMPARE(b->index, a->index);
}

static bool has_graph(const struct graph *graph, const struct trace_session *session)
{
	const struct call_node *root = call_graph_root(graph->summary->graph, session);

	if (!graph->function)
		return root->first_child;
	g_autoptr(GPtrArray) found = call_node_find_outermost(root, graph->function);

	return found->len;
}

static struct error *read_calls(struct graph *graph, struct trace_source *source)
{
	const struct trace_session *session;

	TRY(columns_parse(&graph_column_choice, graph->options->fields, &graph->fields));
	/* -D counts from the function, however deep it is called. */
	if (graph->function) {
		graph->depth_below_function = source->filter.depth;
		source->filter.depth = 0;
	}
	/* A function's backtraces show each overload separately. */
	TRY(summary_new_or_sampled(
		source,
		SUMMARY_GRAPH | (graph->fields & GRAPH_SPREAD_FIELDS ? SUMMARY_RANGES : 0) |
			(graph->function ? SUMMARY_OVERLOADS : 0),
		&graph->summary));
	if (graph->function && graph->summary->profile)
		graph->function =
			sample_profile_full_name(graph->summary->profile, graph->function);
	if (graph->function && graph->summary->estimates)
		graph->function =
			graph_estimates_full_name(graph->summary->estimates, graph->function);
	for (unsigned i = 0; (session = reader_session(graph->summary->reader, i)); i++) {
		if (has_graph(graph, session))
			g_ptr_array_add(graph->sessions, (void *)session);
	}
	g_ptr_array_sort(graph->sessions, compare_sessions);
	if (graph->function && !graph->sessions->len)
		return summary_no_such_function(graph->summary, graph->function);
	return NULL;
}

static struct error *read_tasks(struct graph *graph, struct trace_source *source)
{
	if (graph->function)
		return error_hint(error_new("--task shows no single function"),
				  "leave out --task or '%s'", graph->function);
	if (source->samples.wanted)
		return error_hint(error_new("graph --task shows no samples"),
				  "use report --samples --task");
	TRY(columns_parse(&graph_task_column_choice, graph->options->fields, &graph->fields));
	/* -t applies to whole tasks. */
	graph->min_task_ns = source->filter.min_time_ns;
	source->filter.min_time_ns = 0;
	source->filter.min_time_given = true;
	return summary_new(source, SUMMARY_TASKS, &graph->summary);
}

struct error *graph_new(const struct trace_source *source, const struct report_options *options,
			const char *function, struct graph **out)
{
	AUTO(graph) struct graph *graph = g_new0(struct graph, 1);
	struct trace_source own = *source;

	graph->options = options;
	graph->function = function;
	graph->sessions = g_ptr_array_new();
	TRY(options->by_task ? read_tasks(graph, &own) : read_calls(graph, &own));
	*out = TAKE(graph);
	return NULL;
}

void graph_free(struct graph *graph)
{
	if (!graph)
		return;
	g_ptr_array_unref(graph->sessions);
	summary_free(graph->summary);
	g_free(graph);
}

/* Returns whether a time was flagged as mostly overhead. */
static bool print_backtraces(struct output *output, const GPtrArray *found, bool sampled)
{
	bool has_flags = false;

	output_text(output, "=============== BACKTRACE ===============\n");
	for (unsigned i = 0; i < found->len && !output->stopped; i++) {
		const struct call_node *node = found->pdata[sampled ? i : found->len - 1 - i];
		g_autofree const struct call_node **path =
			g_new(const struct call_node *, node->depth);
		unsigned length = node->depth;

		if (call_node_is_estimate(node)) {
			output_printf(output, " backtrace #%u: sampled, time ", i);
			output_estimate(output, node->total_ns);
		} else {
			output_printf(output, " backtrace #%u: hit %" PRIu64 ", time ", i,
				      node->calls);
			output_duration(output, node->total_ns);
		}
		if (is_mostly_overhead(node->total_ns, node->overhead_ns)) {
			output_char(output, OVERHEAD_SIGN);
			has_flags = true;
		}
		output_char(output, '\n');
		for (unsigned level = length; level--; node = node->parent)
			path[level] = node;
		for (unsigned level = 0; level < length; level++) {
			output_printf(output, "   [%u] %s", level,
				      function_label(path[level]->function));
			if (call_node_is_estimate(path[level]))
				output_text(output, " (~)");
			else if (!sampled)
				output_printf(output, " (%#" PRIx64 ")", path[level]->address);
			output_char(output, '\n');
		}
		output_char(output, '\n');
	}
	return has_flags;
}

/* Applies -D beneath the function. `levels` has the depth left at each node of the path. */
static bool shows_children(const struct graph *graph, const struct call_node *node, GArray *levels)
{
	if (!graph->function || !graph->depth_below_function || !node->function ||
	    call_node_is_estimate(node))
		return true;
	/* As without a function, -D limits the calls and not the samples beneath them. */
	if (node->first_child && call_node_is_estimate(node->first_child))
		return true;
	g_array_set_size(levels, node->depth + 1);
	unsigned *left = ARRAY_LAST(unsigned, levels);

	if (node->function->rule.actions & ACTION_DEPTH)
		*left = node->function->rule.depth;
	else if (function_answers_to(node->function, graph->function) ||
		 (node->function->rule.actions & ACTION_FILTER))
		*left = graph->depth_below_function;
	else
		*left = left[-1] - 1;
	return *left > 1;
}

/* Returns whether a time was flagged as mostly overhead. */
static bool print_tree(const struct graph *graph, struct output *output,
		       const struct call_graph *calls, const struct call_node *top,
		       const char *top_name)
{
	AUTO(graph_layout) struct graph_layout *layout = graph_layout_new(calls, top);
	g_autoptr(GArray) levels = ARRAY_NEW(unsigned);
	bool has_flags = false;

	output_text(output, "========== FUNCTION CALL GRAPH ==========\n");
	graph_print_titles(output, "# ", graph->fields,
			   graph->options->srcline ? "   FUNCTION [SOURCE]\n" : "   FUNCTION\n");
	for (const struct call_node *node = top; node && !output->stopped;) {
		if (graph_layout_has_spacer(layout, node)) {
			graph_print_fields(output, graph->fields, NULL);
			graph_layout_indent(layout, output, &graph_ascii_guides, node, true);
			output_char(output, '\n');
		}
		has_flags |= graph_print_fields(output, graph->fields, node);
		graph_layout_indent(layout, output, &graph_ascii_guides, node, false);
		graph_print_calls(output, node);
		output_text(output, node->function ? function_label(node->function) : top_name);
		if (graph->options->srcline && node != top)
			report_text_source(output, node->function);
		output_char(output, '\n');
		node = shows_children(graph, node, levels) ? call_node_next(node, top)
							   : call_node_skip(node, top);
	}
	output_char(output, '\n');
	return has_flags;
}

static void print_sampling(struct output *output, const struct sample_profile *profile)
{
	g_autofree char *share = sample_profile_share(profile);

	output_printf(output, "# Sampled %s; the numbers in brackets count samples\n",
		      sample_kind_text(profile->kind));
	if (share)
		output_printf(output, "# The filters keep %s\n", share);
}

/* Only --type tells the many processes of Chromium or Electron apart. */
static void print_process_type(struct output *output, const struct trace_session *session)
{
	const char *type = strstr(session->command_line ?: "", " --type=");

	if (type)
		output_printf(output, "# Process %d,%.*s\n", session->pid,
			      (int)(strchrnul(type + 1, ' ') - type), type);
}

/* Returns whether a time was flagged as mostly overhead. */
static bool print_session(const struct graph *graph, struct output *output,
			  const struct trace_session *session)
{
	const struct call_node *root = call_graph_root(graph->summary->graph, session);
	g_autofree char *program = g_path_get_basename(session->exe_name);
	g_autofree char *legend = graph_estimates_legend(graph->summary->estimates);

	output_printf(output, "# Function Call Graph for '%s' (session: %s)\n",
		      graph->function ?: program, session->id);
	if (graph->summary->profile || legend)
		print_process_type(output, session);
	if (graph->summary->profile)
		print_sampling(output, graph->summary->profile);
	if (legend)
		output_printf(output, "# %s\n", legend);
	if (!graph->function)
		return print_tree(graph, output, graph->summary->graph, root, program);
	g_autoptr(GPtrArray) found = call_node_find_outermost(root, graph->function);
	AUTO(call_graph) struct call_graph *merged = summary_merge_calls(graph->summary, found);
	bool has_flags = print_backtraces(output, found, graph->summary->profile);

	/* Each function of that name has a tree. */
	for (const struct call_node *top = call_graph_root(merged, NULL)->first_child; top;
	     top = top->next_sibling)
		has_flags |= print_tree(graph, output, merged, top, graph->function);
	return has_flags;
}

void graph_print(const struct graph *graph, struct output *output)
{
	bool has_flags = false;

	damage_print(output, graph->summary->reader, 0);
	if (graph->options->by_task)
		graph_tasks_print(output, graph->summary, graph->fields, graph->min_task_ns);
	POINTERS_FOREACH (const struct trace_session, session, graph->sessions)
		has_flags |= print_session(graph, output, session);
	if (has_flags)
		overhead_explain_sign(output);
}

unsigned graph_gaps(const struct graph *graph)
{
	unsigned gaps = summary_all_gaps(graph->summary);

	if (!graph->function)
		return gaps;
	gaps &= ~GAPS_OF_CALLS;
	POINTERS_FOREACH (const struct trace_session, session, graph->sessions) {
		g_autoptr(GPtrArray) found = call_node_find_outermost(
			call_graph_root(graph->summary->graph, session), graph->function);

		POINTERS_FOREACH (const struct call_node, top, found) {
			for (const struct call_node *node = top; node;
			     node = call_node_next(node, top))
				gaps |= node->marks;
		}
	}
	return gaps;
}

void graph_warn(const struct graph *graph)
{
	if (!graph->options->by_task && !graph->summary->profile && !graph->sessions->len)
		notice("%s shows no calls", graph->summary->directory);
	summary_warn(graph->summary);
	if (graph->fields && (graph->sessions->len || graph->options->by_task))
		gaps_explain_signs(graph_gaps(graph) & ~GAP_BROKEN_CHAINS);
}
