#include "user/view/model/graph_estimates.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/view/estimates/estimate_tree.h"

#define BRANCH_PERCENT_MIN 1

struct graph_estimates {
	struct call_graph *graph;
	const struct reader *reader;
	struct sample_hanger *hanger;
	uint64_t min_ns;
	GHashTable *trees;    /* by node; a root has the samples that are in no call */
	GHashTable *sessions; /* by pid: the last */
	GArray *process_ns;   /* by the id of a root: the time of all the samples beneath it */
	bool has_nodes;
};

static void tree_free(void *tree)
{
	estimate_tree_clear(tree);
	g_free(tree);
}

struct error *graph_estimates_new(struct call_graph *graph, const struct reader *reader,
				  const struct trace_source *source, struct graph_estimates **out)
{
	struct graph_estimates estimates = { graph, reader, .min_ns = source->filter.min_time_ns };
	const struct trace_session *session;

	TRY(sample_hanger_new(reader, source, &estimates.hanger));
	if (!estimates.hanger)
		return NULL;
	estimates.trees = table_new(tree_free);
	estimates.sessions = table_new(NULL);
	estimates.process_ns = ARRAY_NEW(uint64_t);
	for (unsigned i = 0; (session = reader_session(reader, i)); i++)
		g_hash_table_insert(estimates.sessions, KEY(session->pid), (void *)session);
	*out = g_memdup2(&estimates, sizeof(estimates));
	return NULL;
}

void graph_estimates_free(struct graph_estimates *estimates)
{
	if (!estimates)
		return;
	g_array_unref(estimates->process_ns);
	g_hash_table_unref(estimates->sessions);
	g_hash_table_unref(estimates->trees);
	sample_hanger_free(estimates->hanger);
	g_free(estimates);
}

/* A task changes its session only with a record, so one that makes no calls may have a stale one.
 */
static const struct call_node *root_of(struct graph_estimates *estimates,
				       const struct trace_task *task)
{
	return call_graph_root(estimates->graph,
			       g_hash_table_lookup(estimates->sessions, KEY(task->pid))
				       ?: task->session);
}

static void add_samples(struct graph_estimates *estimates, uint64_t until)
{
	struct hung_sample sample;

	while (sample_hanger_next(estimates->hanger, until, &sample)) {
		const struct call_node *root = root_of(estimates, sample.task);
		const struct call_node *node = sample.call ? sample.call->data : root;
		struct estimate_tree *tree = g_hash_table_lookup(estimates->trees, node);

		if (!tree)
			g_hash_table_insert(estimates->trees, (void *)node,
					    tree = g_new0(struct estimate_tree, 1));
		estimate_tree_add(tree, &sample);
		*ARRAY_SLOT(uint64_t, estimates->process_ns, root->id) += sample.weight_ns;
	}
}

void graph_estimates_add(struct graph_estimates *estimates, const struct event *event)
{
	add_samples(estimates, sample_hanger_due(estimates->hanger, event));
	const struct call_node *node = call_graph_add(estimates->graph, event);
	struct hanging_call *call = sample_hanger_add(estimates->hanger, event);

	if (call)
		call->data = (void *)node;
}

static void graft(struct graph_estimates *estimates, const struct call_node *parent,
		  const struct estimate_node *node)
{
	for (; node; node = node->next_sibling) {
		estimates->has_nodes = true;
		graft(estimates,
		      call_graph_add_estimate(estimates->graph, parent, &node->function->function,
					      node->total_ns, node->self_ns),
		      node->first_child);
	}
}

static bool has_callees(const struct call_node *node)
{
	for (const struct call_node *child = node->first_child; child;
	     child = child->next_sibling) {
		if (!function_is_off_cpu(child->function))
			return true;
	}
	return false;
}

static void graft_tree(struct graph_estimates *estimates, const struct call_node *node,
		       struct estimate_tree *tree)
{
	struct hanging_call calls = { .marks = node->marks, .has_callees = has_callees(node) };

	if (node->function &&
	    !estimate_tree_adds_to(tree, &calls, sample_hanger_is_default(estimates->hanger)))
		return;
	/* What little runs outside the calls must not outgrow them. */
	estimate_tree_prune(tree, BRANCH_PERCENT_MIN,
			    node->function
				    ? tree->root.total_ns
				    : g_array_index(estimates->process_ns, uint64_t, node->id),
			    estimates->min_ns);
	if (node->function) {
		graft(estimates, node, tree->root.first_child);
	} else if (tree->root.first_child) {
		tree->root.function = own_frames_group(sample_hanger_frames(estimates->hanger),
						       OUTSIDE_CALLS, ORIGIN_SYSTEM);
		graft(estimates, node, &tree->root);
	}
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(((const struct call_node *)a)->id, ((const struct call_node *)b)->id);
}

void graph_estimates_finish(struct graph_estimates *estimates)
{
	add_samples(estimates, UINT64_MAX);
	/* The order of the new ids is that of backtraces, so it must not depend on addresses. */
	g_autoptr(GList) nodes = g_list_sort(g_hash_table_get_keys(estimates->trees), compare_ids);

	for (const GList *item = nodes; item; item = item->next)
		graft_tree(estimates, item->data,
			   g_hash_table_lookup(estimates->trees, item->data));
	g_hash_table_remove_all(estimates->trees);
}

char *graph_estimates_legend(const struct graph_estimates *estimates)
{
	if (!estimates || !estimates->has_nodes)
		return NULL;
	uint64_t lost = sample_hanger_lost(estimates->hanger);
	GString *text = g_string_new("~ marks CPU time that is estimated from samples");

	if (lost)
		g_string_append_printf(text, "; %" PRIu64 " %s lost", lost,
				       lost == 1 ? "sample was" : "samples were");
	return g_string_free(text, FALSE);
}

const char *graph_estimates_full_name(const struct graph_estimates *estimates, const char *name)
{
	const struct trace_function *traced;
	const struct sampled_function *sampled;
	const char *found = NULL;

	for (unsigned i = 0; (traced = reader_function(estimates->reader, i)); i++) {
		if (function_answers_to(traced, name))
			return name;
	}
	for (unsigned i = 0; (sampled = own_frames_at(sample_hanger_frames(estimates->hanger), i));
	     i++) {
		if (!g_str_equal(sampled->symbol, name))
			continue;
		if (found && found != sampled->function.name)
			return name;
		found = sampled->function.name;
	}
	return found ?: name;
}
