#include "user/export/stacks.h"

#include "user/base/containers.h"
#include "user/trace/parse/files.h"

static const struct trace_function deeper_calls = { .name = "[deeper calls]", .module = "" };

struct walk {
	const struct trace_function *frames[STACK_DEPTH_MAX + 2];
	uint64_t sample_ns;
	stack_visitor *visit;
	void *context;
};

struct deep_function {
	const struct trace_function *function;
	uint64_t calls;
	uint64_t samples;
};

static uint64_t all_samples(const struct call_node *node, uint64_t sample_ns)
{
	return sample_ns ? call_node_net_ns(node) / sample_ns : node->calls;
}

/* The time that the callees lose to rounding goes to the caller, so that the samples add up. */
static uint64_t own_samples(const struct call_node *node, uint64_t sample_ns)
{
	uint64_t samples = all_samples(node, sample_ns);

	for (const struct call_node *child = node->first_child; child; child = child->next_sibling)
		samples -= MIN(samples, all_samples(child, sample_ns));
	return samples;
}

static void visit_deeper_calls(struct walk *walk, const struct call_node *top)
{
	g_autoptr(GHashTable) by_function = table_new(NULL);
	g_autoptr(GPtrArray) functions = g_ptr_array_new_with_free_func(g_free);

	for (const struct call_node *node = top; (node = call_node_next(node, top));) {
		const struct trace_function *identity = function_identity(node->function);
		struct deep_function *deep = g_hash_table_lookup(by_function, identity);

		if (!deep) {
			deep = g_new0(struct deep_function, 1);
			deep->function = node->function;
			g_hash_table_insert(by_function, (void *)identity, deep);
			g_ptr_array_add(functions, deep);
		}
		deep->calls += node->calls;
		deep->samples += own_samples(node, walk->sample_ns);
	}
	walk->frames[STACK_DEPTH_MAX] = &deeper_calls;
	POINTERS_FOREACH (struct deep_function, deep, functions) {
		struct stack stack = { walk->frames, STACK_DEPTH_MAX + 2, deep->calls,
				       deep->samples };

		walk->frames[STACK_DEPTH_MAX + 1] = deep->function;
		walk->visit(&stack, walk->context);
	}
}

void stacks_walk(struct call_graph *graph, uint64_t sample_ns, stack_visitor *visit, void *context)
{
	struct walk walk = { .sample_ns = sample_ns, .visit = visit, .context = context };
	const struct call_node *root = call_graph_root(graph, NULL);
	bool shortened = false;

	for (const struct call_node *node = root->first_child; node;) {
		struct stack stack = { walk.frames, node->depth, node->calls,
				       own_samples(node, sample_ns) };

		walk.frames[node->depth - 1] = node->function;
		visit(&stack, context);
		if (node->depth == STACK_DEPTH_MAX && node->first_child) {
			visit_deeper_calls(&walk, node);
			shortened = true;
			node = call_node_skip(node, root);
		} else {
			node = call_node_next(node, root);
		}
	}
	if (shortened)
		trace_warn("calls nested more than %d deep are summed by function under %s",
			   STACK_DEPTH_MAX, deeper_calls.name);
}
