#include "user/view/diff/graph_diff.h"

#include <math.h>

#include "user/base/containers.h"
#include "user/view/model/function_pairs.h"

#define PATH_SLOT(array, id) ARRAY_SLOT(struct path_diff, array, id)

void graph_diff_free(struct graph_diff *diff)
{
	if (!diff)
		return;
	call_graph_free(diff->graphs[DIFF_COLUMN_BASE]);
	call_graph_free(diff->graphs[DIFF_COLUMN_OTHER]);
	g_array_unref(diff->paths);
	g_ptr_array_unref(diff->functions);
	g_free(diff);
}

static GPtrArray *functions_of(struct call_graph *graph)
{
	const struct call_node *root = call_graph_root(graph, NULL);
	g_autoptr(GHashTable) seen = table_new(NULL);
	GPtrArray *functions = g_ptr_array_new();

	for (const struct call_node *node = root; (node = call_node_next(node, root));) {
		if (g_hash_table_add(seen, (void *)function_identity(node->function)))
			g_ptr_array_add(functions, (void *)function_identity(node->function));
	}
	return functions;
}

/* Each trace numbers its functions from 0, so the diff has copies with numbers of its own. */
static struct trace_function *add_function(struct graph_diff *diff,
					   const struct trace_function *function)
{
	struct trace_function *copy = g_memdup2(function, sizeof(*function));

	copy->index = diff->functions->len;
	g_ptr_array_add(diff->functions, copy);
	return copy;
}

/* Returns a table from the functions of both traces to their copies. Partners share one. */
static GHashTable *copy_functions(struct graph_diff *diff, struct call_graph *const graphs[2],
				  const struct sample_pair *samples)
{
	g_autoptr(GPtrArray) ours = functions_of(graphs[DIFF_COLUMN_BASE]);
	g_autoptr(GPtrArray) theirs = functions_of(graphs[DIFF_COLUMN_OTHER]);
	g_autoptr(GHashTable) partners =
		samples ? g_hash_table_ref(samples->partners) : function_pairs_new(ours, theirs);
	GHashTable *copies = table_new(NULL);

	add_function(diff, &(struct trace_function){ .name = ONLY_IN_BASE, .module = "" });
	POINTERS_FOREACH (struct trace_function, function, theirs)
		g_hash_table_insert(copies, function, add_function(diff, function));
	POINTERS_FOREACH (struct trace_function, function, ours)
		g_hash_table_insert(
			copies, function,
			g_hash_table_lookup(copies, g_hash_table_lookup(partners, function))
				?: add_function(diff, function));
	return copies;
}

static void add_side(struct graph_diff *diff, enum diff_column side, struct call_graph *graph,
		     GHashTable *copies, double scale)
{
	const struct call_node *root = call_graph_root(graph, NULL);
	g_autoptr(GArray) ids = ARRAY_NEW(unsigned); /* in the diff, by the id in `graph` */

	for (const struct call_node *node = root; (node = call_node_next(node, root));) {
		const struct trace_function *function =
			g_hash_table_lookup(copies, function_identity(node->function));
		unsigned caller = *ARRAY_SLOT(unsigned, ids, node->parent->id);
		/* Rounding down keeps callees within their caller. */
		uint64_t ns = MIN(call_node_net_ns(node) / scale, 0x1p62);
		unsigned id = call_graph_add_time(diff->graphs[side], caller, function, ns);

		call_graph_add_time(diff->graphs[!side], caller, function, 0);
		*ARRAY_SLOT(unsigned, ids, node->id) = id;
		PATH_SLOT(diff->paths, id)->nodes[side] = node;
	}
}

static struct change change_of(const struct path_diff *path, const struct sample_pair *samples,
			       double scale)
{
	struct sample_tally tallies[2] = { 0 };

	for (int side = DIFF_COLUMN_BASE; side <= DIFF_COLUMN_OTHER; side++) {
		const struct call_node *node = path->nodes[side];

		if (node)
			tallies[side] = (struct sample_tally){ node->calls, call_node_net_ns(node),
							       pow(node->total_ns, 2) /
								       MAX(node->calls, 1) };
	}
	if (samples)
		return sample_pair_change(samples, samples->profiles[0]->kind, tallies);
	return (struct change){ tallies[0].weight_ns, tallies[1].weight_ns / scale, 0 };
}

struct graph_diff *graph_diff_new(struct call_graph *const graphs[2],
				  const struct sample_pair *samples, double scale)
{
	struct graph_diff *diff = g_new0(struct graph_diff, 1);

	diff->paths = ARRAY_NEW(struct path_diff);
	diff->functions = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) copies = copy_functions(diff, graphs, samples);

	for (int side = DIFF_COLUMN_BASE; side <= DIFF_COLUMN_OTHER; side++) {
		diff->graphs[side] = call_graph_new(CALL_GRAPH_KEEP_OVERLOADS);
		call_graph_root(diff->graphs[side], NULL);
	}
	add_side(diff, DIFF_COLUMN_OTHER, graphs[DIFF_COLUMN_OTHER], copies, scale);
	add_side(diff, DIFF_COLUMN_BASE, graphs[DIFF_COLUMN_BASE], copies, 1);
	ARRAY_FOREACH (struct path_diff, path, diff->paths)
		path->change = change_of(path, samples, scale);
	return diff;
}

/* Returns, by id, the base's time in the paths at or beneath each that the other trace lacks. */
static uint64_t *times_only_in_base(const struct graph_diff *diff)
{
	struct call_graph *graph = diff->graphs[DIFF_COLUMN_BASE];
	const struct call_node *root = call_graph_root(graph, NULL);
	uint64_t *times = g_new0(uint64_t, call_graph_size(graph));
	g_autofree unsigned *callers = g_new0(unsigned, call_graph_size(graph));

	for (const struct call_node *node = root; (node = call_node_next(node, root));)
		callers[node->id] = node->parent->id;
	/* A caller has the lower id. */
	for (unsigned id = call_graph_size(graph); --id;) {
		const struct path_diff *path = PATH_SLOT(diff->paths, id);

		if (!path->nodes[DIFF_COLUMN_OTHER])
			times[id] = call_node_net_ns(path->nodes[DIFF_COLUMN_BASE]);
		times[callers[id]] += times[id];
	}
	return times;
}

struct call_graph *graph_diff_flame(const struct graph_diff *diff, GArray *paths)
{
	struct call_graph *other = diff->graphs[DIFF_COLUMN_OTHER];
	const struct call_node *root = call_graph_root(other, NULL);
	struct call_graph *flame = call_graph_new(CALL_GRAPH_KEEP_OVERLOADS);
	g_autofree uint64_t *gone_ns = times_only_in_base(diff);
	/* Each path's id in the flame graph, and in its tower. */
	g_autofree unsigned *ids = g_new0(unsigned, call_graph_size(other));
	g_autofree unsigned *tower = g_new0(unsigned, call_graph_size(other));

	call_graph_root(flame, NULL);
	if (gone_ns[0]) {
		tower[0] = call_graph_add_time(flame, 0, diff->functions->pdata[0], gone_ns[0]);
		*PATH_SLOT(paths, tower[0]) =
			(struct path_diff){ .change.base = gone_ns[0], .is_only_in_base = true };
	}
	for (const struct call_node *node = root; (node = call_node_next(node, root));) {
		const struct path_diff *path = PATH_SLOT(diff->paths, node->id);
		unsigned id = node->id, caller = node->parent->id;

		if (path->nodes[DIFF_COLUMN_OTHER]) {
			ids[id] = call_graph_add_time(flame, ids[caller], node->function,
						      node->total_ns);
			*PATH_SLOT(paths, ids[id]) = *path;
		}
		if (!gone_ns[id])
			continue;
		tower[id] = call_graph_add_time(flame, tower[caller], node->function, gone_ns[id]);
		*PATH_SLOT(paths, tower[id]) = (struct path_diff){
			{ path->nodes[0], path->nodes[1] }, { .base = gone_ns[id] }, true
		};
	}
	return flame;
}
