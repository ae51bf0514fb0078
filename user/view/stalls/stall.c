#include "user/view/stalls/stall.h"

#include <string.h>

#include "user/base/containers.h"

#define MAX_STACKS 4096
/* The frames between these outermost and innermost ones are recursion, as a rule. */
#define MAX_OUTER_FRAMES 128
#define MAX_INNER_FRAMES 128

struct stack_sum {
	uint64_t weight_ns;
	bool is_sleep;
	unsigned count;
	const struct sampled_function *frames[]; /* outermost first */
};

struct turn_samples {
	GHashTable *by_stack;
	GPtrArray *stacks;    /* in the order of their first samples */
	uint64_t total_ns[2]; /* by is_sleep */
	unsigned count;
};

static unsigned hash_stack(const void *key)
{
	const struct stack_sum *stack = key;
	uint64_t hash = 0;

	for (unsigned i = 0; i < stack->count; i++)
		hash = (hash + (uintptr_t)stack->frames[i]) * HASH_MULTIPLIER;
	return hash >> 32;
}

static gboolean stacks_equal(const void *first, const void *second)
{
	const struct stack_sum *a = first, *b = second;

	return a->is_sleep == b->is_sleep && a->count == b->count &&
	       !memcmp(a->frames, b->frames, a->count * sizeof(void *));
}

struct turn_samples *turn_samples_new(void)
{
	struct turn_samples *samples = g_new0(struct turn_samples, 1);

	samples->by_stack = g_hash_table_new(hash_stack, stacks_equal);
	samples->stacks = g_ptr_array_new_with_free_func(g_free);
	return samples;
}

void turn_samples_free(struct turn_samples *samples)
{
	if (!samples)
		return;
	g_hash_table_unref(samples->by_stack);
	g_ptr_array_unref(samples->stacks);
	g_free(samples);
}

void turn_samples_add(struct turn_samples *samples, struct sampled_functions *functions,
		      const struct watched_sample *sample)
{
	size_t room = MIN(sample->frame_count, MAX_OUTER_FRAMES + MAX_INNER_FRAMES);
	g_autofree struct stack_sum *stack = g_malloc0(sizeof(*stack) + room * sizeof(void *));

	stack->is_sleep = sample->is_sleep;
	for (size_t i = sample->frame_count; i-- > 0;) {
		if (stack->count >= MAX_OUTER_FRAMES && i >= MAX_INNER_FRAMES)
			continue;
		const struct sampled_function *function =
			sampled_functions_find(functions, &sample->frames[i]);

		if (function->runs_loop)
			stack->count = 0;
		else
			stack->frames[stack->count++] = function;
	}
	struct stack_sum *sum = g_hash_table_lookup(samples->by_stack, stack);

	if (!sum && samples->stacks->len == MAX_STACKS)
		return;
	if (!sum) {
		sum = TAKE(stack);
		g_ptr_array_add(samples->stacks, sum);
		g_hash_table_add(samples->by_stack, sum);
	}
	sum->weight_ns += sample->weight_ns;
	samples->total_ns[sample->is_sleep] += sample->weight_ns;
	samples->count++;
}

static void free_node(void *pointer)
{
	struct stall_node *node = pointer;

	g_ptr_array_unref(node->children);
	g_free(node);
}

static struct stall_node *new_node(const struct sampled_function *function)
{
	struct stall_node *node = g_new(struct stall_node, 1);

	*node = (struct stall_node){ function, 0, g_ptr_array_new_with_free_func(free_node) };
	return node;
}

/* Direct recursion is one node. */
static struct stall_node *descend(struct stall_node *node, const struct sampled_function *function,
				  double ns)
{
	struct stall_node *found = NULL;

	if (node->function == function)
		return node;
	POINTERS_FOREACH (struct stall_node, child, node->children)
		found = child->function == function ? child : found;
	if (!found)
		g_ptr_array_add(node->children, found = new_node(function));
	found->ns += ns;
	return found;
}

/* How many of the stack's frames lie above a collection. */
static unsigned count_until_collection(const struct stack_sum *stack)
{
	unsigned count = 0;

	while (count < stack->count && !stack->frames[count]->is_collection)
		count++;
	return count;
}

/* V8's stubs only pass a call on, and a name in brackets says nothing of what was called. */
static bool is_glue(const struct sampled_function *function)
{
	static const char *const stubs[] = { "Builtins_CEntry*",    "Builtins_Call*",
					     "Builtins_Construct*", "Builtins_JS*",
					     "Builtins_*Handler",   "Builtins_*Trampoline" };

	for (size_t i = 0; i < G_N_ELEMENTS(stubs); i++) {
		if (g_pattern_match_simple(stubs[i], function->name))
			return true;
	}
	return *function->name == '[' || code_is_python_glue(function->name);
}

/* The innermost kernel function that is more than a way to sleep, or NULL. */
static const struct sampled_function *awaited_in_kernel(const struct stack_sum *stack)
{
	static const char *const ways[] = { "*schedule*",    "wait_woken", "*wait_for_co*",
					    "*wait_on_bit*", "bit_wait*",  "[*" };

	for (unsigned i = stack->count; i-- > 0 && stack->frames[i]->is_kernel;) {
		bool is_way = false;

		for (size_t j = 0; j < G_N_ELEMENTS(ways); j++)
			is_way |= g_pattern_match_simple(ways[j], stack->frames[i]->name);
		if (!is_way)
			return stack->frames[i];
	}
	return NULL;
}

/* Keeps the stack's own code, the function that it called last, and what a sleep waited for. */
static void add_folded(struct stall_node *node, const struct stack_sum *stack, double ns)
{
	unsigned count = count_until_collection(stack), callee = count;
	enum code_origin own = ORIGIN_SYSTEM;

	for (unsigned i = 0; i < count; i++)
		own = MIN(own, stack->frames[i]->origin);
	/* A native stack says nothing of why a collection runs. */
	for (unsigned i = 0; i < count && (count == stack->count || own < ORIGIN_NATIVE); i++) {
		if (stack->frames[i]->origin == own && !stack->frames[i]->is_kernel) {
			node = descend(node, stack->frames[i], ns);
			callee = i + 1;
		}
	}
	while (callee < count && is_glue(stack->frames[callee]))
		callee++;
	if (count < stack->count)
		node = descend(node, &function_of_collections, ns);
	else if (callee < count)
		node = descend(node, stack->frames[callee], ns);
	if (!stack->is_sleep)
		return;
	const struct sampled_function *awaited = awaited_in_kernel(stack);

	descend(awaited ? descend(node, awaited, ns) : node, &function_of_sleeps, ns);
}

static int compare_nodes(const void *left, const void *right)
{
	const struct stall_node *a = *(struct stall_node *const *)left;
	const struct stall_node *b = *(struct stall_node *const *)right;

	return COMPARE(a->function->origin != ORIGIN_SCRIPT, b->function->origin != ORIGIN_SCRIPT)
		       ?: COMPARE(b->ns, a->ns);
}

static void sort_tree(struct stall_node *node)
{
	g_ptr_array_sort(node->children, compare_nodes);
	POINTERS_FOREACH (struct stall_node, child, node->children)
		sort_tree(child);
}

/* The time of the stacks that hold a function, and how deep it lies in them. */
struct share {
	const struct sampled_function *function;
	const struct stack_sum *last_stack;
	double ns;
	double depth_ns;
};

static void add_shares(GHashTable *shares, const struct stack_sum *stack, double ns)
{
	for (unsigned depth = stack->count; depth-- > 0;) {
		struct share *share = g_hash_table_lookup(shares, stack->frames[depth]);

		if (!share) {
			share = g_new0(struct share, 1);
			share->function = stack->frames[depth];
			g_hash_table_insert(shares, (void *)share->function, share);
		}
		if (share->last_stack == stack)
			continue;
		share->last_stack = stack;
		share->ns += ns;
		share->depth_ns += depth * ns;
	}
}

static bool is_better_cause(const struct share *share, const struct share *best)
{
	int order = COMPARE(best->function->origin, share->function->origin)
			    ?: COMPARE(best->ns, share->ns)
				       ?: COMPARE(share->depth_ns, best->depth_ns);

	return (order ?: strcmp(best->function->label, share->function->label)) > 0;
}

/* Of the functions that hold most of the time, the innermost in the code that is most one's own. */
static const struct sampled_function *blame(GHashTable *shares, double total_ns)
{
	const struct share *best = NULL;

	VALUES_FOREACH (const struct share, share, shares) {
		if (share->ns > total_ns / 2 && (!best || is_better_cause(share, best)))
			best = share;
	}
	return best ? best->function : NULL;
}

/* The kernel's times are exact, so the samples of each kind only share them out. */
static void explain(struct stall *stall, const struct turn_samples *samples)
{
	const uint64_t exact_ns[] = { stall->cpu_ns, stall->blocked_ns };
	double collection_ns[2] = { 0 }, total_ns = exact_ns[0] + exact_ns[1];
	g_autoptr(GHashTable) shares = table_new(g_free);

	POINTERS_FOREACH (const struct stack_sum, stack, samples->stacks) {
		double ns = (double)exact_ns[stack->is_sleep] * stack->weight_ns /
			    MAX(samples->total_ns[stack->is_sleep], 1);

		add_folded(stall->tree, stack, ns);
		add_shares(shares, stack, ns);
		if (count_until_collection(stack) < stack->count)
			collection_ns[stack->is_sleep] += ns;
	}
	stall->sample_count = samples->count;
	stall->cpu_ns -= MIN(stall->cpu_ns, (uint64_t)collection_ns[0]);
	stall->blocked_ns -= MIN(stall->blocked_ns, (uint64_t)collection_ns[1]);
	stall->collection_ns = exact_ns[0] + exact_ns[1] - stall->cpu_ns - stall->blocked_ns;
	stall->cause = stall->collection_ns > total_ns / 2 ? &function_of_collections
							   : blame(shares, total_ns);
}

struct stall *stall_new(const struct sample_turn_record *turn, const struct turn_samples *samples,
			uint64_t min_ns)
{
	struct stall *stall = g_new0(struct stall, 1);
	uint64_t duration_ns = turn_duration(turn);

	stall->turn = *turn;
	stall->tree = new_node(NULL);
	stall->blocked_ns = MIN(turn->blocked_ns, duration_ns);
	stall->runnable_ns = MIN(turn->runnable_ns, duration_ns - stall->blocked_ns);
	stall->cpu_ns = duration_ns - stall->blocked_ns - stall->runnable_ns;
	if (!samples || !samples->total_ns[false])
		descend(stall->tree, &function_not_sampled, stall->cpu_ns);
	if (!samples || !samples->total_ns[true])
		descend(stall->tree, &function_of_sleeps, stall->blocked_ns);
	descend(stall->tree, &function_of_cpu_waits, stall->runnable_ns);
	if (samples)
		explain(stall, samples);
	if (stall->runnable_ns > duration_ns / 2 &&
	    duration_ns - stall->runnable_ns < MIN(min_ns, DEFAULT_STALL_NS))
		stall->cause = &function_of_cpu_waits;
	if (!stall->cause)
		stall->cause = stall->blocked_ns > stall->cpu_ns ? &function_of_sleeps
								 : &function_not_sampled;
	sort_tree(stall->tree);
	return stall;
}

void stall_free(struct stall *stall)
{
	if (!stall)
		return;
	free_node(stall->tree);
	g_free(stall);
}
