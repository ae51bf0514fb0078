#include "user/export/flame_layout.h"

#include "user/base/containers.h"

static int compare_widths(const void *left, const void *right)
{
	const struct call_node *a = *(const struct call_node *const *)left;
	const struct call_node *b = *(const struct call_node *const *)right;

	/* A caller has the lower id, so it never ranks behind its callee. */
	return COMPARE(call_node_net_ns(b), call_node_net_ns(a)) ?: COMPARE(a->id, b->id);
}

/* Returns the widest frame that does not fit in `limit`, or NULL if all fit. */
static const struct call_node *widest_left_out(struct call_graph *graph, unsigned limit)
{
	const struct call_node *root = call_graph_root(graph, NULL);
	g_autoptr(GPtrArray) nodes = g_ptr_array_new();

	for (const struct call_node *node = root; (node = call_node_next(node, root));)
		g_ptr_array_add(nodes, (void *)node);
	if (nodes->len <= limit)
		return NULL;
	g_ptr_array_sort(nodes, compare_widths);
	return nodes->pdata[limit];
}

/* Pushes the callees that are wider than `cut`, so that the leftmost is popped first. */
static void push_callees(GArray *pending, struct flame_frame caller, const struct call_node *cut)
{
	g_autoptr(GPtrArray) callees = g_ptr_array_new();
	uint64_t offset_ns = caller.offset_ns;

	for (struct call_node *node = caller.node->first_child; node; node = node->next_sibling) {
		if (!cut || compare_widths(&node, &cut) < 0) {
			g_ptr_array_add(callees, node);
			offset_ns += call_node_net_ns(node);
		}
	}
	g_ptr_array_sort(callees, compare_widths);
	for (unsigned i = callees->len; i-- > 0;) {
		struct flame_frame frame = { .node = callees->pdata[i] };

		offset_ns -= call_node_net_ns(frame.node);
		frame.offset_ns = offset_ns;
		g_array_append_val(pending, frame);
	}
}

GArray *flame_layout(struct call_graph *graph, unsigned limit)
{
	const struct call_node *cut = widest_left_out(graph, limit);
	g_autoptr(GArray) pending = ARRAY_NEW(struct flame_frame);
	GArray *frames = ARRAY_NEW(struct flame_frame);

	push_callees(pending, (struct flame_frame){ .node = call_graph_root(graph, NULL) }, cut);
	while (pending->len) {
		struct flame_frame frame = *ARRAY_LAST(struct flame_frame, pending);

		array_drop_last(pending);
		g_array_append_val(frames, frame);
		push_callees(pending, frame, cut);
	}
	return frames;
}

char *flame_layout_caveat(const struct call_graph *graph, const GArray *frames)
{
	unsigned paths = call_graph_size(graph) - 1;

	if (frames->len == paths)
		return NULL;
	return g_strdup_printf("the flame graph shows the %u widest of %u frames", frames->len,
			       paths);
}

unsigned function_hue(const struct trace_function *function)
{
	static const unsigned hues[] = { 8, 26, 42, 88, 140, 168, 192, 210, 228, 262, 292, 336 };
	/* The multiplier spreads names that differ only in their last character. */
	uint32_t hash = g_str_hash(function->name) * 2654435761U;

	return hues[(hash >> 16) % G_N_ELEMENTS(hues)];
}
