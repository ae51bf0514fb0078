#include "user/view/estimates/estimate_tree.h"

#include <string.h>

#include "schema/trace_format.h"
#include "user/base/containers.h"

/* These many outermost branches stay however light they are, so that a flat profile shows. */
#define BRANCHES_KEPT 3
/* A call with traced callees shows samples only if this share of them lies in other callees. */
#define UNTRACED_PERCENT 10

static void free_nodes(struct estimate_node *node)
{
	while (node) {
		struct estimate_node *next = node->next_sibling;

		free_nodes(node->first_child);
		g_free(node);
		node = next;
	}
}

void estimate_tree_clear(struct estimate_tree *tree)
{
	free_nodes(tree->root.first_child);
	*tree = (struct estimate_tree){ 0 };
}

/* The child moves to the front, which keeps the search short for the hot ones. */
static struct estimate_node *child_of(struct estimate_node *parent,
				      const struct sampled_function *function)
{
	struct estimate_node **link = &parent->first_child;

	while (*link && (*link)->function != function)
		link = &(*link)->next_sibling;
	struct estimate_node *child = *link ?: g_new0(struct estimate_node, 1);

	*link = child->next_sibling;
	child->function = function;
	child->next_sibling = parent->first_child;
	return parent->first_child = child;
}

void estimate_tree_add(struct estimate_tree *tree, const struct hung_sample *sample)
{
	struct estimate_node *node = &tree->root;

	tree->samples++;
	tree->findings[sample->finding]++;
	node->total_ns += sample->weight_ns;
	for (unsigned level = 0; level < sample->depth; level++) {
		node = child_of(node, sample->frames[level]);
		node->total_ns += sample->weight_ns;
	}
	node->self_ns += sample->weight_ns;
}

static bool adds_to(const uint64_t *findings, uint64_t samples, const struct hanging_call *call,
		    bool is_default, unsigned substantial)
{
	if (findings[FOUND_NOTHING] == samples)
		return false;
	if (findings[FOUND_OPAQUE_CODE] || (call->marks & (MARK_MUTED | MARK_CHILDREN_UNSEEN)))
		return true;
	if (call->has_callees)
		return findings[FOUND_CALLEE] >= substantial &&
		       findings[FOUND_CALLEE] * 100 >= samples * UNTRACED_PERCENT;
	return !is_default ||
	       findings[FOUND_CALLEE] + findings[FOUND_KERNEL_IN_CALLEE] >= substantial;
}

bool estimate_tree_adds_to(const struct estimate_tree *tree, const struct hanging_call *call,
			   bool is_default)
{
	return adds_to(tree->findings, tree->samples, call, is_default, SUBSTANTIAL_SAMPLES);
}

bool hung_sample_adds_to_call(const struct hung_sample *sample, bool is_default)
{
	uint64_t findings[SAMPLE_FINDINGS] = { 0 };

	findings[sample->finding] = 1;
	return !sample->call || adds_to(findings, 1, sample->call, is_default, 1);
}

static int compare_weights(const void *first, const void *second)
{
	const struct estimate_node *a = *(void *const *)first, *b = *(void *const *)second;

	return COMPARE(b->total_ns, a->total_ns)
		       ?: strcmp(a->function->function.name, b->function->function.name);
}

static int compare_origins(const void *first, const void *second)
{
	const struct estimate_node *a = *(void *const *)first, *b = *(void *const *)second;

	return COMPARE(a->function->origin, b->function->origin) ?: compare_weights(first, second);
}

/* Takes the children from their parent. */
static GPtrArray *take_children(struct estimate_node *parent, GCompareFunc compare)
{
	GPtrArray *children = g_ptr_array_new();

	for (struct estimate_node *child = TAKE(parent->first_child); child;
	     child = TAKE(child->next_sibling))
		g_ptr_array_add(children, child);
	g_ptr_array_sort(children, compare);
	return children;
}

static void prune_beneath(struct estimate_node *parent, uint64_t min_ns)
{
	g_autoptr(GPtrArray) children = take_children(parent, compare_weights);
	struct estimate_node **link = &parent->first_child;

	POINTERS_FOREACH (struct estimate_node, child, children) {
		if (child->total_ns < min_ns) {
			free_nodes(child);
			continue;
		}
		prune_beneath(child, min_ns);
		*link = child;
		link = &child->next_sibling;
	}
}

void estimate_tree_prune(struct estimate_tree *tree, unsigned percent, uint64_t whole_ns,
			 uint64_t min_ns)
{
	g_autoptr(GPtrArray) children = take_children(&tree->root, compare_origins);
	struct estimate_node **link = &tree->root.first_child;
	uint64_t scripts_ns = 0;
	unsigned kept = 0;

	POINTERS_FOREACH (const struct estimate_node, child, children)
		scripts_ns += child->function->origin == ORIGIN_SCRIPT ? child->total_ns : 0;
	POINTERS_FOREACH (struct estimate_node, child, children) {
		uint64_t base_ns = child->function->origin == ORIGIN_SCRIPT ? scripts_ns : whole_ns;
		uint64_t limit_ns = MAX(base_ns / 100 * percent, min_ns);

		if (child->total_ns < (kept < BRANCHES_KEPT ? min_ns : limit_ns)) {
			free_nodes(child);
			continue;
		}
		kept++;
		prune_beneath(child, limit_ns);
		*link = child;
		link = &child->next_sibling;
	}
}
