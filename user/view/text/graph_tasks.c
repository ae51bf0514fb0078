#include "user/view/text/graph_tasks.h"

#include "user/base/containers.h"
#include "user/view/output/format.h"
#include "user/view/text/graph_layout.h"

enum task_field {
	TASK_TOTAL,
	TASK_SELF,
	TASK_TID,
};

static const struct column task_columns[] = {
	[TASK_TOTAL] = { "total", "total-time", "TOTAL TIME" },
	[TASK_SELF] = { "self", "self-time", " SELF TIME" },
	[TASK_TID] = { "tid", NULL, "   TID  " },
	{ 0 },
};

#define ALL_FIELDS (COLUMN(TASK_TOTAL) | COLUMN(TASK_SELF) | COLUMN(TASK_TID))

const struct column_choice graph_task_column_choice = { task_columns, ALL_FIELDS, ALL_FIELDS,
							ALL_FIELDS };

struct task_node {
	const struct trace_task *task;
	uint64_t lifetime_ns;
	uint64_t off_cpu_ns;
	unsigned gaps;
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

/* A parent is an earlier task, so that no trace can make the tree a loop. */
static GPtrArray *collect_nodes(const struct summary *summary)
{
	GPtrArray *nodes = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) by_tid = table_new(NULL);
	const struct trace_task *task;

	for (unsigned i = 0; (task = reader_task(summary->reader, i)); i++) {
		const struct task_row *row = task_stats_row(summary->tasks, task);
		struct task_node *node = g_new0(struct task_node, 1);

		node->task = task;
		node->gaps = summary_task_gaps(summary, task);
		node->lifetime_ns = row->last_time - row->first_time;
		node->off_cpu_ns = MIN(row->off_cpu_ns, node->lifetime_ns);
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

		if (node->lifetime_ns < min_ns && !node->first_child)
			continue;
		node->next_sibling = *first;
		*first = node;
	}
	return first_root;
}

/* NULL gives blanks. */
static void print_fields(struct output *output, unsigned fields, const struct task_node *node)
{
	for (unsigned field = 0; columns_next(fields, &field); field++) {
		output_text(output, "  ");
		if (!node)
			output_repeat(output, ' ', strlen(task_columns[field].title));
		else if (field == TASK_TID)
			output_printf(output, "[%6d]", node->task->tid);
		else
			output_duration(output,
					node->lifetime_ns -
						(field == TASK_SELF ? node->off_cpu_ns : 0));
	}
	if (fields)
		output_printf(output, "%c: ", gaps_sign(node ? node->gaps : 0));
}

/* A process hangs further out than a thread, with a spacer line on either side. */
static void print_node(struct output *output, unsigned fields, struct task_node *node,
		       bool after_process, GString *guides)
{
	bool thread = is_thread(node);

	g_string_truncate(guides, node->parent ? node->parent->indent : 0);
	if (node->parent && (!thread || after_process)) {
		print_fields(output, fields, NULL);
		output_printf(output, "%s | %s\n", guides->str, thread ? "" : "   ");
	}
	print_fields(output, fields, node);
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
}

void graph_tasks_print(struct output *output, const struct summary *summary, unsigned fields,
		       uint64_t min_ns)
{
	g_autoptr(GPtrArray) nodes = collect_nodes(summary);
	g_autoptr(GString) guides = g_string_new(NULL);
	bool after_process = false;

	output_text(output, "========== TASK GRAPH ==========\n");
	if (fields) {
		output_text(output, "# ");
		graph_print_titles(output, task_columns, fields);
		output_text(output, "   TASK NAME\n");
	}
	for (struct task_node *node = link_nodes(nodes, min_ns); node;) {
		print_node(output, fields, node, after_process, guides);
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
}
