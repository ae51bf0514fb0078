#include "user/view/text/graph_layout.h"

#include <inttypes.h>

#include "user/view/output/format.h"
#include "user/view/text/gap_marks.h"

static const struct column graph_columns[] = {
	[GRAPH_TOTAL] = { "total", "total-time", "TOTAL TIME" },
	[GRAPH_SELF] = { "self", "self-time", " SELF TIME" },
	[GRAPH_ADDRESS] = { "addr", "address", "   ADDRESS  " },
	[GRAPH_TOTAL_AVG] = { "total-avg", NULL, " TOTAL AVG" },
	[GRAPH_TOTAL_MAX] = { "total-max", NULL, " TOTAL MAX" },
	[GRAPH_TOTAL_MIN] = { "total-min", NULL, " TOTAL MIN" },
	[GRAPH_SELF_AVG] = { "self-avg", NULL, "  SELF AVG" },
	[GRAPH_SELF_MAX] = { "self-max", NULL, "  SELF MAX" },
	[GRAPH_SELF_MIN] = { "self-min", NULL, "  SELF MIN" },
	[GRAPH_TID] = { "tid", NULL, "   TID  " },
};

#define CALL_FIELDS (COLUMN(GRAPH_TID) - 1)
#define SELF_FIELDS (COLUMN(GRAPH_SELF) | (COLUMN(GRAPH_TID) - COLUMN(GRAPH_SELF_AVG)))
#define TOTAL_FIELDS (CALL_FIELDS & ~SELF_FIELDS & ~COLUMN(GRAPH_ADDRESS))
#define TASK_FIELDS (COLUMN(GRAPH_TOTAL) | COLUMN(GRAPH_SELF) | COLUMN(GRAPH_TID))

const struct column_choice graph_column_choice = { graph_columns, CALL_FIELDS, COLUMN(GRAPH_TOTAL),
						   CALL_FIELDS };
const struct column_choice graph_task_column_choice = { graph_columns, TASK_FIELDS, TASK_FIELDS,
							TASK_FIELDS };

const struct graph_guides graph_ascii_guides = { " | ", " +-", " +-" };

struct graph_layout {
	const struct call_node *top;
	/*
	 * By id: the nearest ancestor that has siblings, or the node itself if it has. This lets
	 * the guides of a line be drawn without walking up long chains of only children.
	 */
	const struct call_node **branches;
	GPtrArray *path;
};

struct graph_layout *graph_layout_new(const struct call_graph *graph, const struct call_node *top)
{
	struct graph_layout *layout = g_new0(struct graph_layout, 1);

	layout->top = top;
	layout->branches = g_new0(const struct call_node *, call_graph_size(graph));
	layout->path = g_ptr_array_new();
	for (const struct call_node *node = top; (node = call_node_next(node, top));)
		layout->branches[node->id] = node->parent->first_child->next_sibling
						     ? node
						     : layout->branches[node->parent->id];
	return layout;
}

void graph_layout_free(struct graph_layout *layout)
{
	if (!layout)
		return;
	g_free(layout->branches);
	g_ptr_array_unref(layout->path);
	g_free(layout);
}

bool graph_layout_has_spacer(const struct graph_layout *layout, const struct call_node *node)
{
	return node != layout->top && node != node->parent->first_child;
}

void graph_layout_indent(struct graph_layout *layout, struct output *output,
			 const struct graph_guides *guides, const struct call_node *node,
			 bool spacer)
{
	g_ptr_array_set_size(layout->path, 0);
	for (const struct call_node *branch = layout->branches[node->id]; branch;
	     branch = layout->branches[branch->parent->id])
		g_ptr_array_add(layout->path, (void *)branch);
	for (unsigned level = layout->path->len; level--;) {
		const struct call_node *branch = layout->path->pdata[level];

		if (branch != node)
			output_text(output, branch->next_sibling ? guides->through : "   ");
		else if (spacer)
			output_text(output, guides->through);
		else
			output_text(output,
				    node->next_sibling ? guides->branch : guides->last_branch);
	}
}

bool graph_print_cells(struct output *output, unsigned fields, const struct graph_cells *cells)
{
	unsigned totals = cells ? fields & TOTAL_FIELDS & ~cells->blanks : 0;
	unsigned first_total = totals & -totals;
	bool is_flagged =
		totals && is_mostly_overhead(cells->values[GRAPH_TOTAL], cells->overhead_ns);
	char sign = gaps_sign(cells ? cells->gaps : 0);
	bool flag_is_last = is_flagged && fields < 2 * first_total;
	/* A flag takes a blank from beside its figure, so that the tree stays aligned. */
	size_t gap = flag_is_last && sign != ' ' ? 1 : 2;

	for (unsigned field = 0; columns_next(fields, &field); field++) {
		int width = strlen(graph_columns[field].title);

		output_repeat(output, ' ', gap);
		if (!cells || (cells->blanks & COLUMN(field)))
			output_repeat(output, ' ', width);
		else if (field == GRAPH_ADDRESS)
			output_printf(output, "%*" PRIx64, width, cells->values[field]);
		else if (field == GRAPH_TID)
			output_printf(output, "[%6d]", (int)cells->values[field]);
		else if (cells->is_estimate)
			output_estimate(output, cells->values[field]);
		else if (COLUMN(field) & SELF_FIELDS)
			output_self_time(output, cells->values[field], cells->overhead_ns);
		else
			output_duration(output, cells->values[field]);
		gap = 2;
		if (is_flagged && COLUMN(field) == first_total) {
			output_char(output, OVERHEAD_SIGN);
			gap = 1;
		}
	}
	if (fields && !(flag_is_last && sign == ' '))
		output_char(output, sign);
	output_text(output, fields ? ": " : "");
	return is_flagged;
}

/* As in uftrace, a root shows the address of the first call. */
static uint64_t address_of(const struct call_node *node)
{
	return !node->function && node->first_child ? node->first_child->address : node->address;
}

static void set_spread(uint64_t *values, uint64_t average_ns, struct duration_range range)
{
	values[0] = average_ns;
	values[1] = range.max_ns;
	values[2] = range.min_ns;
}

bool graph_print_fields(struct output *output, unsigned fields, const struct call_node *node)
{
	if (!node)
		return graph_print_cells(output, fields, NULL);
	struct graph_cells cells = { { node->total_ns, node->self_ns, address_of(node) },
				     node->marks,
				     call_node_is_estimate(node),
				     .overhead_ns = node->overhead_ns };
	uint64_t returns = node->calls + node->inherited;

	if (node->total.min_ns <= node->total.max_ns) {
		set_spread(cells.values + GRAPH_TOTAL_AVG, node->total_ns / returns, node->total);
		set_spread(cells.values + GRAPH_SELF_AVG, node->self_ns / returns, node->self);
	} else {
		cells.blanks =
			GRAPH_SPREAD_FIELDS | (cells.is_estimate ? COLUMN(GRAPH_ADDRESS) : 0);
	}
	return graph_print_cells(output, fields, &cells);
}

void graph_print_calls(struct output *output, const struct call_node *node)
{
	output_char(output, '(');
	if (call_node_is_estimate(node))
		output_char(output, '~');
	else
		output_decimal(output, node->function ? node->calls : 1);
	output_text(output, ") ");
}

void graph_print_titles(struct output *output, const char *before, unsigned fields,
			const char *after)
{
	for (unsigned field = 0; columns_next(fields, &field); field++) {
		output_printf(output, "%s%s", before, graph_columns[field].title);
		before = "  ";
	}
	output_text(output, fields ? after : "");
}
