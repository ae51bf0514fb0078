#include "user/base/containers.h"
#include "user/tui/pages.h"
#include "user/view/text/graph_layout.h"
#include "user/view/text/report_text.h"

enum row_kind {
	ROW_NODE,
	ROW_SPACER,  /* the line of guides above `node` */
	ROW_HEADING, /* `text` */
	ROW_TARGET,  /* the chosen function, at the head of a backtrace */
	ROW_CALLER,  /* a caller in that backtrace */
};

struct graph_row {
	enum row_kind kind;
	union {
		const struct call_node *node;
		const char *text;
	};
};

struct graph_page {
	struct page page;
	const struct trace_session *session;
	const struct graph_style *style;
	struct call_graph *merged; /* the calls of one function; NULL for a whole session */
	const struct call_node *top;
	char *top_name;
	struct graph_layout *layout;
	bool *folded; /* by id */
	GArray *rows; /* struct graph_row: the backtraces, then the nodes in sight */
	unsigned backtrace_rows;
};

static const struct graph_guides unicode_guides = { " │ ", " ├─", " └─" };

static const struct graph_row *row_at(struct page *page, unsigned row)
{
	return &g_array_index(((struct graph_page *)page)->rows, struct graph_row, row);
}

static void add_row(struct graph_page *graph, enum row_kind kind, const struct call_node *node)
{
	g_array_append_vals(graph->rows, &(struct graph_row){ kind, .node = node }, 1);
}

static void add_heading(struct graph_page *graph, const char *text)
{
	g_array_append_vals(graph->rows, &(struct graph_row){ ROW_HEADING, .text = text }, 1);
}

/* Rebuilds the rows. It unfolds the ancestors of `current` and puts the cursor on it. */
static void show_node(struct graph_page *graph, const struct call_node *current)
{
	for (const struct call_node *node = current; node != graph->top; node = node->parent)
		graph->folded[node->parent->id] = false;
	g_array_set_size(graph->rows, graph->backtrace_rows);
	for (const struct call_node *node = graph->top; node;) {
		if (graph_layout_has_spacer(graph->layout, node))
			add_row(graph, ROW_SPACER, node);
		if (node == current)
			graph->page.cursor = graph->rows->len;
		add_row(graph, ROW_NODE, node);
		node = graph->folded[node->id] ? call_node_skip(node, graph->top)
					       : call_node_next(node, graph->top);
	}
	graph->page.rows = graph->rows->len;
}

static void print_title(struct page *page, struct output *output)
{
	unsigned fields = ((struct graph_page *)page)->style->fields;

	graph_print_titles(output, "  ", fields, " :");
	output_text(output, " FUNCTION");
}

/* A folded node's mark takes the place of the last column before its name. */
static void print_left_side(struct graph_page *graph, const struct graph_row *row,
			    struct output *output)
{
	const struct graph_style *style = graph->style;
	bool has_figures = row->kind == ROW_NODE || row->kind == ROW_TARGET;
	g_autoptr(GString) text = g_string_new(style->fields ? "" : " ");
	AUTO(output) struct output *side = output_new_string(text);

	graph_print_fields(side, style->fields, has_figures ? row->node : NULL);
	if (row->kind == ROW_NODE || row->kind == ROW_SPACER)
		graph_layout_indent(graph->layout, side,
				    style->unicode ? &unicode_guides : &graph_ascii_guides,
				    row->node, row->kind == ROW_SPACER);
	output_flush(side);
	if (row->kind == ROW_NODE && row->node->first_child && graph->folded[row->node->id]) {
		g_string_truncate(text, g_utf8_prev_char(text->str + text->len) - text->str);
		g_string_append(text, style->unicode ? "▶" : ">");
	}
	output_text(output, text->str);
}

static void print_line(struct page *page, unsigned index, struct output *output)
{
	struct graph_page *graph = (struct graph_page *)page;
	const struct graph_row *row = row_at(page, index);

	print_left_side(graph, row, output);
	if (row->kind == ROW_HEADING)
		output_text(output, row->text);
	if (row->kind == ROW_HEADING || row->kind == ROW_SPACER)
		return;
	const struct trace_function *function = row->node->function;

	if (row->kind == ROW_CALLER)
		output_text(output, call_node_is_estimate(row->node) ? "    from ~ " : "    from ");
	else
		graph_print_calls(output, row->node);
	output_text(output, function ? function_label(function) : graph->top_name);
	if (graph->style->srcline)
		report_text_source(output, function);
}

static bool is_spacer(struct page *page, unsigned row)
{
	return row_at(page, row)->kind == ROW_SPACER || row_at(page, row)->kind == ROW_HEADING;
}

static const struct trace_function *current_function(struct page *page)
{
	return row_at(page, page->cursor)->node->function;
}

static void print_status(struct page *page, struct output *output)
{
	const struct graph_page *graph = (struct graph_page *)page;
	const struct trace_function *function = current_function(page);

	if (function && function->source_file)
		output_printf(output, "graph: %s [line:%u]", function->source_file,
			      function->source_line);
	else
		output_printf(output, "graph: %ssession #%u [%d] %s",
			      graph->top->first_child || graph->merged ? "" : "no calls in ",
			      graph->session->index + 1, graph->session->pid,
			      graph->session->command_line ?: graph->session->exe_name);
}

/* Unlike the default search, this looks inside folded nodes too. */
static bool find(struct page *page, const char *text, int step)
{
	struct graph_page *graph = (struct graph_page *)page;
	const struct call_node *current = row_at(page, page->cursor)->node;
	g_autoptr(GPtrArray) matches = g_ptr_array_new();
	unsigned before = 0, up_to_current = 0;

	for (const struct call_node *node = graph->top; node;
	     node = call_node_next(node, graph->top)) {
		if (node == current)
			before = matches->len;
		if (node->function && page_text_matches(function_label(node->function), text))
			g_ptr_array_add(matches, (void *)node);
		if (node == current)
			up_to_current = matches->len;
	}
	if (!matches->len)
		return false;
	show_node(graph, matches->pdata[(step > 0 ? up_to_current : before + matches->len - 1) %
					matches->len]);
	return true;
}

static void fold_beneath(struct graph_page *graph, const struct call_node *top, bool fold,
			 bool deep)
{
	graph->folded[top->id] = false;
	for (const struct call_node *node = top->first_child; node;
	     node = deep ? call_node_next(node, top) : node->next_sibling)
		graph->folded[node->id] = fold;
}

static const struct call_node *previous_sibling(const struct call_node *node)
{
	const struct call_node *sibling = node->parent->first_child;

	while (sibling != node && sibling->next_sibling != node)
		sibling = sibling->next_sibling;
	return sibling;
}

static const struct call_node *longest_child(const struct call_node *node)
{
	const struct call_node *longest = node->first_child;

	for (const struct call_node *child = longest; child; child = child->next_sibling) {
		if (call_node_net_ns(child) > call_node_net_ns(longest))
			longest = child;
	}
	return longest ?: node;
}

static void take_key(struct page *page, int key)
{
	struct graph_page *graph = (struct graph_page *)page;
	const struct call_node *node = row_at(page, page->cursor)->node;

	if (row_at(page, page->cursor)->kind != ROW_NODE)
		return;
	if (key == '\n')
		graph->folded[node->id] = !graph->folded[node->id];
	else if (key == 'c' || key == 'C' || key == 'e' || key == 'E')
		fold_beneath(graph, node, g_ascii_tolower(key) == 'c', g_ascii_isupper(key));
	else if (key == 'l')
		node = longest_child(node);
	else if (key == 'n' && node != graph->top)
		node = node->next_sibling ?: node;
	else if (key == 'p' && node != graph->top)
		node = previous_sibling(node);
	else if (key == 'u' && node != graph->top)
		node = node->parent;
	else
		return;
	show_node(graph, node);
}

static void clear(struct page *page)
{
	struct graph_page *graph = (struct graph_page *)page;

	call_graph_free(graph->merged);
	g_free(graph->top_name);
	graph_layout_free(graph->layout);
	g_free(graph->folded);
	g_array_unref(graph->rows);
}

static const struct page_ops graph_ops = { print_title,	     print_line, print_status, is_spacer,
					   current_function, find,	 take_key,     clear };

static void add_backtraces(struct graph_page *graph, const GPtrArray *found)
{
	add_heading(graph, "========== Back-trace ==========");
	POINTERS_FOREACH (const struct call_node, target, found) {
		for (const struct call_node *node = target; node->function; node = node->parent)
			add_row(graph, node == target ? ROW_TARGET : ROW_CALLER, node);
		add_heading(graph, "");
	}
	add_heading(graph, "========== Call Graph ==========");
	graph->backtrace_rows = graph->rows->len;
}

struct page *graph_page_new(const struct summary *summary, const struct trace_session *session,
			    const char *function, const struct graph_style *style)
{
	const struct call_node *root = call_graph_root(summary->graph, session);
	g_autoptr(GPtrArray) found = function ? call_node_find_outermost(root, function) : NULL;

	if (found && !found->len)
		return NULL;
	struct graph_page *graph = g_new0(struct graph_page, 1);

	graph->page.ops = &graph_ops;
	graph->session = session;
	graph->style = style;
	graph->top = root;
	graph->top_name = g_path_get_basename(session->exe_name);
	graph->rows = ARRAY_NEW(struct graph_row);
	if (found) {
		graph->merged = summary_merge_calls(summary, found);
		graph->top = call_graph_root(graph->merged, NULL)->first_child;
		add_backtraces(graph, found);
	}
	const struct call_graph *calls = graph->merged ?: summary->graph;

	graph->layout = graph_layout_new(calls, graph->top);
	graph->folded = g_new0(bool, call_graph_size(calls));
	show_node(graph, graph->top);
	return &graph->page;
}
