#include "user/view/text/sample_tree.h"

#include "user/base/containers.h"
#include "user/view/model/call_graph.h"

#define MARGIN "       "
#define BRANCH_INDENT 4

/* A branch that is being drawn: a run of frames with the same weight, and what follows it. */
struct branch {
	const struct call_node *next_child;
	uint64_t total_ns;
	size_t guides_length;
};

struct drawing {
	struct output *output;
	const struct sample_layout *layout;
	GString *guides;
	GArray *branches;
};

static struct call_graph *build_tree(const struct sample_row *row, enum sample_tree direction)
{
	struct call_graph *tree = call_graph_new(CALL_GRAPH_KEEP_OVERLOADS);
	g_autoptr(GPtrArray) path = g_ptr_array_new();

	ARRAY_FOREACH (const struct sample_place, place, row->places) {
		const struct sample_group *group = place->group;

		g_ptr_array_set_size(path, 0);
		if (direction == SAMPLE_TREE_CALLER) {
			for (unsigned level = place->outermost + 1; level < group->depth; level++)
				g_ptr_array_add(path, (void *)group->frames[level]);
		} else {
			for (unsigned level = place->innermost; level-- > 0;)
				g_ptr_array_add(path, (void *)group->frames[level]);
			if (group->lacks_callers)
				g_ptr_array_add(path, (void *)group->frames[-1]);
		}
		call_graph_add_samples(tree, NULL,
				       (const struct trace_function *const *)path->pdata, path->len,
				       group->sum.count, group->sum.weight_ns);
	}
	call_graph_sort(tree);
	return tree;
}

/* Returns NULL if the node is hidden. Its later siblings are lighter, so they are hidden too. */
static const struct call_node *if_shown(const struct drawing *drawing, const struct call_node *node,
					uint64_t whole_ns)
{
	unsigned max_stack = drawing->layout->max_stack;

	if (!node || (max_stack && node->depth > max_stack) ||
	    percent_of(node->total_ns, whole_ns) < drawing->layout->percent_limit)
		return NULL;
	return node;
}

static void begin_children(struct drawing *drawing, const struct call_node *node, uint64_t total_ns,
			   uint64_t self_ns)
{
	struct branch branch = { if_shown(drawing, node->first_child, total_ns), total_ns,
				 drawing->guides->len };

	if (branch.next_child && self_ns && drawing->layout->tree == SAMPLE_TREE_CALLER)
		output_printf(drawing->output, "%s|--%.2f%%-- [hit in function]\n",
			      drawing->guides->str, percent_of(self_ns, total_ns));
	g_array_append_val(drawing->branches, branch);
}

static void draw_child(struct drawing *drawing, struct branch *parent)
{
	const struct call_node *node = parent->next_child;
	GString *guides = g_string_truncate(drawing->guides, parent->guides_length);
	g_autofree char *label =
		node->total_ns == parent->total_ns
			? g_strdup("-- ")
			: g_strdup_printf("--%.2f%%-- ",
					  percent_of(node->total_ns, parent->total_ns));

	parent->next_child = if_shown(drawing, node->next_sibling, parent->total_ns);
	output_printf(drawing->output, "%s|\n", guides->str);
	g_string_append_c(guides, parent->next_child ? '|' : ' ');
	output_printf(drawing->output, "%s%s%s\n", guides->str, label,
		      function_label(node->function));
	while (if_shown(drawing, node->first_child, node->total_ns) &&
	       node->first_child->calls == node->calls) {
		node = node->first_child;
		output_printf(drawing->output, "%s%*s%s\n", guides->str, (int)strlen(label), "",
			      function_label(node->function));
	}
	g_string_append_printf(guides, "%*s", BRANCH_INDENT, "");
	begin_children(drawing, node, node->total_ns, node->self_ns);
}

/* Whether the whole tree also appears within the tree of one other row. */
static bool is_repeated(const struct sample_row *row, enum sample_tree direction,
			const bool *listed)
{
	const struct trace_function *only = NULL;

	ARRAY_FOREACH (const struct sample_place, place, row->places) {
		const struct sample_group *group = place->group;
		unsigned level = direction == SAMPLE_TREE_CALLER ? place->outermost - 1
								 : place->innermost + 1;

		if (level >= group->depth || (only && only != group->frames[level]))
			return false;
		only = group->frames[level];
	}
	return only && listed[only->index];
}

void sample_tree_print(struct output *output, const struct sample_row *row,
		       const struct sample_layout *layout, const bool *listed)
{
	AUTO(call_graph) struct call_graph *tree = build_tree(row, layout->tree);
	const struct call_node *root = call_graph_root(tree, NULL);
	g_autoptr(GString) guides = g_string_new(MARGIN "   ");
	g_autoptr(GArray) branches = ARRAY_NEW(struct branch);
	struct drawing drawing = { output, layout, guides, branches };

	if (!root->first_child)
		return;
	if (layout->brief_trees && is_repeated(row, layout->tree, listed)) {
		output_text(output, MARGIN "[skipped in brief callgraph mode]\n");
		return;
	}
	output_printf(output, MARGIN "|\n" MARGIN "-- %s\n", row->texts[SAMPLE_KEY_SYMBOL]);
	begin_children(&drawing, root, row->children_ns, row->children_ns - root->total_ns);
	while (branches->len && !output->stopped) {
		struct branch *branch = ARRAY_LAST(struct branch, branches);

		if (branch->next_child)
			draw_child(&drawing, branch);
		else
			array_drop_last(branches);
	}
}
