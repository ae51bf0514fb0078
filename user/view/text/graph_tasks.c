#include "user/view/text/graph_tasks.h"

#include "user/base/containers.h"
#include "user/trace/common/call_times.h"
#include "user/view/text/gap_marks.h"
#include "user/view/text/graph_layout.h"

struct task_node {
	const struct trace_task *task;
	struct graph_cells cells;
	struct task_node *parent;
	struct task_node *first_child;
	struct task_node *next_sibling;
	size_t indent; /* of its children's guides */
};

static bool is_thread(const struct task_node *node)
{
	return node->parent && node->parent->task->pid == node->task->pid;
}

static int compare_start_times(const void *a, const void *b)
{
	return COMPARE((*(struct task_node *const *)a)->task->start_time,
		       (*(struct task_node *const *)b)->task->start_time);
}

/* Only an earlier task can be a parent, so that a corrupt trace cannot put a cycle in the tree. */
static GPtrArray *collect_nodes(const struct summary *summary)
{
	GPtrArray *nodes = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) by_tid = table_new(NULL);
	const struct trace_task *task;

	for (unsigned i = 0; (task = reader_task(summary->reader, i)); i++) {
		const struct task_row *row = task_stats_row(summary->tasks, task);
		struct task_node *node = g_new0(struct task_node, 1);
		uint64_t lifetime_ns = row->last_time - row->first_time;

		node->task = task;
		node->cells.gaps = summary->gaps | row->gaps;
		node->cells.values[GRAPH_TOTAL] = lifetime_ns;
		node->cells.values[GRAPH_SELF] =
			time_excess(lifetime_ns, row->off_cpu_ns + row->overhead_ns);
		node->cells.overhead_ns = row->overhead_ns;
		node->cells.values[GRAPH_TID] = task->tid;
		g_ptr_array_add(nodes, node);
	}
	g_ptr_array_sort(nodes, compare_start_times);
	POINTERS_FOREACH (struct task_node, node, nodes) {
		task = node->task;
		node->parent = g_hash_table_lookup(
			by_tid, KEY(task->tid == task->pid ? task->parent_pid : task->pid));
		g_hash_table_insert(by_tid, KEY(task->tid), node);
	}
	return nodes;
}

/* Links the nodes that are shown, and returns the first that has no parent. */
static struct task_node *link_nodes(const GPtrArray *nodes, uint64_t min_ns)
{
	struct task_node *first_root = NULL;

	for (unsigned i = nodes->len; i--;) {
		struct task_node *node = nodes->pdata[i];
		struct task_node **first = node->parent ? &node->parent->first_child : &first_root;

		if (node->cells.values[GRAPH_TOTAL] < min_ns && !node->first_child)
			continue;
		node->next_sibling = *first;
		*first = node;
	}
	return first_root;
}

/*
 * A process is indented further than a thread, and has a spacer line above and below it. Returns
 * whether its time was flagged as mostly overhead.
 */
static bool print_node(struct output *output, unsigned fields, struct task_node *node,
		       bool after_process, GString *guides)
{
	bool thread = is_thread(node);

	g_string_truncate(guides, node->parent ? node->parent->indent : 0);
	if (node->parent && (!thread || after_process)) {
		graph_print_cells(output, fields, NULL);
		output_printf(output, "%s | %s\n", guides->str, thread ? "" : "   ");
	}
	bool is_flagged = graph_print_cells(output, fields, &node->cells);

	if (node->parent) {
		output_printf(output, "%s +-%s", guides->str, thread ? "" : "---");
		g_string_append_printf(guides, "%s%s", node->next_sibling ? " | " : "   ",
				       thread ? "" : "   ");
	}
	node->indent = guides->len;
	output_color(output, thread ? ANSI_GREEN : "");
	output_text(output, node->task->name);
	output_color(output, thread ? ANSI_RESET : "");
	output_char(output, '\n');
	return is_flagged;
}

void graph_tasks_print(struct output *output, const struct summary *summary, unsigned fields,
		       uint64_t min_ns)
{
	g_autoptr(GPtrArray) nodes = collect_nodes(summary);
	g_autoptr(GString) guides = g_string_new(NULL);
	bool after_process = false, has_flags = false;

	output_text(output, "========== TASK GRAPH ==========\n");
	graph_print_titles(output, "# ", fields, "   TASK NAME\n");
	for (struct task_node *node = link_nodes(nodes, min_ns); node;) {
		has_flags |= print_node(output, fields, node, after_process, guides);
		if (node->first_child) {
			after_process = false;
			node = node->first_child;
			continue;
		}
		while (!node->next_sibling && node->parent)
			node = node->parent;
		after_process = !is_thread(node);
		node = node->next_sibling;
	}
	output_char(output, '\n');
	if (has_flags)
		overhead_explain_sign(output);
}
