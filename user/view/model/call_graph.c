#include "user/view/model/call_graph.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/trace/read/call_run.h"
#include "user/view/model/gaps.h"
#include "user/view/model/name_index.h"

#define INITIAL_BUCKET_BITS 10

struct call_graph {
	unsigned flags;
	const struct reader *reader; /* or NULL */
	struct name_index names;
	GPtrArray *nodes;   /* by id */
	GPtrArray *roots;   /* by session */
	GPtrArray *grafts;  /* by task: the innermost inherited call that it never leaves */
	GPtrArray *cursors; /* by task: the node of its innermost open call, or NULL */
	/* (parent, key) -> child. Every entry looks here, so a GHashTable is too slow. */
	struct call_node **buckets;
	unsigned bucket_bits;
};

struct call_graph *call_graph_new(unsigned flags)
{
	struct call_graph *graph = g_new0(struct call_graph, 1);

	graph->flags = flags;
	graph->nodes = g_ptr_array_new_with_free_func(g_free);
	graph->roots = g_ptr_array_new();
	graph->grafts = g_ptr_array_new();
	graph->cursors = g_ptr_array_new();
	graph->bucket_bits = INITIAL_BUCKET_BITS;
	graph->buckets = g_new0(struct call_node *, (size_t)1 << graph->bucket_bits);
	return graph;
}

void call_graph_free(struct call_graph *graph)
{
	if (!graph)
		return;
	name_index_clear(&graph->names);
	g_ptr_array_unref(graph->nodes);
	g_ptr_array_unref(graph->roots);
	g_ptr_array_unref(graph->grafts);
	g_ptr_array_unref(graph->cursors);
	g_free(graph->buckets);
	g_free(graph);
}

static inline struct call_node **slot_at(GPtrArray *array, unsigned index)
{
	if (G_UNLIKELY(index >= array->len))
		g_ptr_array_set_size(array, index + 1);
	return (struct call_node **)&array->pdata[index];
}

static inline struct call_node **bucket_of(const struct call_graph *graph,
					   const struct call_node *parent, unsigned key)
{
	uint64_t hash = ((uint64_t)parent->id << 32 | key) * HASH_MULTIPLIER;

	return &graph->buckets[hash >> (64 - graph->bucket_bits)];
}

static void add_to_bucket(struct call_graph *graph, struct call_node *node)
{
	struct call_node **bucket = bucket_of(graph, node->parent, node->key);

	node->next_in_bucket = *bucket;
	*bucket = node;
}

static void grow_buckets(struct call_graph *graph)
{
	g_free(graph->buckets);
	graph->buckets = g_new0(struct call_node *, (size_t)1 << ++graph->bucket_bits);
	POINTERS_FOREACH (struct call_node, node, graph->nodes) {
		if (node->parent)
			add_to_bucket(graph, node);
	}
}

static struct call_node *add_node(struct call_graph *graph)
{
	struct call_node *node = g_new0(struct call_node, 1);

	node->id = graph->nodes->len;
	node->total = node->self = NO_DURATIONS;
	g_ptr_array_add(graph->nodes, node);
	return node;
}

G_GNUC_NO_INLINE static struct call_node *add_child(struct call_graph *graph,
						    struct call_node *parent, unsigned key)
{
	if (graph->nodes->len >> (graph->bucket_bits - 2))
		grow_buckets(graph);
	struct call_node *child = add_node(graph);

	child->parent = parent;
	child->depth = parent->depth + 1;
	child->key = key;
	if (parent->last_child)
		parent->last_child->next_sibling = child;
	else
		parent->first_child = child;
	parent->last_child = child;
	add_to_bucket(graph, child);
	return child;
}

static inline unsigned key_of(struct call_graph *graph, const struct trace_function *function)
{
	return graph->flags & CALL_GRAPH_KEEP_OVERLOADS ? function->index
							: name_index_get(&graph->names, function);
}

static inline struct call_node *find_child(const struct call_graph *graph,
					   const struct call_node *parent, unsigned key)
{
	struct call_node *child = *bucket_of(graph, parent, key);

	while (child && (child->parent != parent || child->key != key))
		child = child->next_in_bucket;
	return child;
}

static inline struct call_node *child_of(struct call_graph *graph, struct call_node *parent,
					 const struct trace_function *function, uint64_t address)
{
	unsigned key = key_of(graph, function);
	struct call_node *child = find_child(graph, parent, key);

	if (G_LIKELY(child))
		return child;
	child = add_child(graph, parent, key);
	child->function = function;
	child->address = address;
	return child;
}

static struct call_node *root_of(struct call_graph *graph, const struct trace_session *session)
{
	bool apart = session && (graph->flags & CALL_GRAPH_PER_SESSION);
	struct call_node **root = slot_at(graph->roots, apart ? session->index : 0);

	if (!*root)
		*root = add_node(graph);
	return *root;
}

static inline void add_time(struct call_node *node, uint64_t total_ns, uint64_t self_ns,
			    uint64_t overhead_ns, unsigned marks)
{
	node->total_ns += total_ns;
	node->self_ns += self_ns;
	node->overhead_ns += overhead_ns;
	node->marks |= marks;
	if (node->depth == 1) {
		node->parent->total_ns += total_ns;
		node->parent->overhead_ns += overhead_ns;
		node->parent->marks |= marks;
	}
}

static inline void add_call(const struct call_graph *graph, struct call_node *node,
			    const struct event *exit, unsigned marks)
{
	add_time(node, exit->total_ns, exit->self_ns, exit->overhead_ns, marks);
	if (G_LIKELY(!(graph->flags & CALL_GRAPH_RANGES)))
		return;
	duration_range_add(&node->total, exit->total_ns);
	duration_range_add(&node->self, exit->self_ns);
}

/* A forked child that shares its parent's session returns from calls that the parent made. */
static inline bool is_inherited(const struct event *event)
{
	return G_UNLIKELY(event->made_up) && event->task->pid != event->task->session->pid;
}

void call_graph_graft_forks(struct call_graph *graph, const struct reader *reader)
{
	graph->reader = reader;
}

/* Returns the parent node of a task's outermost call. */
G_GNUC_NO_INLINE static struct call_node *base_of(struct call_graph *graph,
						  const struct event *event)
{
	struct call_node *node = root_of(graph, event->task->session);

	if (!event->indent || !graph->reader)
		return node;
	struct call_node **graft = slot_at(graph->grafts, event->task->index);

	if (*graft)
		return *graft;
	g_autoptr(GArray) stack = reader_open_calls(graph->reader, event->task);

	/* The parent made these calls, so each has a node unless a filter leaves it out. */
	ARRAY_FOREACH (const struct open_call, call, stack) {
		if (node->depth < event->indent)
			node = find_child(graph, node, key_of(graph, call->function)) ?: node;
	}
	return *graft = node;
}

G_GNUC_NO_INLINE static struct call_node *enter(struct call_graph *graph, const struct event *event)
{
	struct call_node **cursor = slot_at(graph->cursors, event->task->index);
	struct call_node *node =
		child_of(graph, *cursor ?: base_of(graph, event), event->function, event->address);

	if (is_inherited(event) && node->calls)
		node->inherited++;
	else
		node->calls++;
	return *cursor = node;
}

static inline struct call_node *leave(struct call_graph *graph, const struct event *event)
{
	struct call_node **cursor = (struct call_node **)&graph->cursors->pdata[event->task->index];
	struct call_node *node = *cursor;

	add_call(graph, node, event, gaps_of_exit(event));
	*cursor = event->depth ? node->parent : NULL;
	return node;
}

const struct call_node *call_graph_add(struct call_graph *graph, const struct event *event)
{
	if (event->kind == EVENT_ENTRY)
		return enter(graph, event);
	return event->kind == EVENT_EXIT ? leave(graph, event) : NULL;
}

/* Returns NULL if the function has not been called from there. */
static inline struct call_node *find_callee(const struct call_graph *graph,
					    const struct call_node *caller,
					    const struct trace_function *function)
{
	if (graph->flags & CALL_GRAPH_KEEP_OVERLOADS)
		return find_child(graph, caller, function->index);
	unsigned known = name_index_find(&graph->names, function);

	return known ? find_child(graph, caller, known - 1) : NULL;
}

/* Nodes are in the order of their first calls, so the run ends before one. */
void call_graph_add_run(struct call_graph *graph, struct call_run *shared)
{
	/* A local copy stays in registers. */
	struct call_run run = *shared;
	struct call_node **cursor = slot_at(graph->cursors, run.task->index);
	struct call_node *node = *cursor;

	while (call_run_goes_on(&run)) {
		if (call_run_is_at_entry(&run)) {
			const struct trace_function *function = call_run_entering(&run);
			struct call_node *callee =
				function ? find_callee(graph, node, function) : NULL;

			if (!callee)
				break;
			node = callee;
			node->calls++;
			call_run_enter(&run);
		} else {
			if (!call_run_leaving(&run))
				break;
			struct event exit = call_run_leave(&run);

			add_call(graph, node, &exit, 0);
			node = node->parent;
		}
	}
	*cursor = node;
	*shared = run;
}

void call_graph_add_samples(struct call_graph *graph, const struct trace_session *session,
			    const struct trace_function *const *frames, unsigned depth,
			    uint64_t count, uint64_t weight_ns)
{
	struct call_node *node = root_of(graph, session);

	for (unsigned level = 0; level < depth; level++) {
		node = child_of(graph, node, frames[level], 0);
		node->calls += count;
		add_time(node, weight_ns, level == depth - 1 ? weight_ns : 0, 0, 0);
	}
}

/* Sampled functions have indexes of their own, so their keys count down from the top. */
static struct call_node *estimate_of(struct call_graph *graph, struct call_node *parent,
				     const struct trace_function *function)
{
	struct call_node *child = find_child(graph, parent, ~function->index)
					  ?: add_child(graph, parent, ~function->index);

	child->function = function;
	return child;
}

const struct call_node *call_graph_add_estimate(struct call_graph *graph,
						const struct call_node *parent,
						const struct trace_function *function,
						uint64_t total_ns, uint64_t self_ns)
{
	struct call_node *node = estimate_of(graph, graph->nodes->pdata[parent->id], function);

	node->total_ns += total_ns;
	node->self_ns += self_ns;
	return node;
}

unsigned call_graph_add_time(struct call_graph *graph, unsigned caller,
			     const struct trace_function *function, uint64_t total_ns)
{
	struct call_node *node = child_of(graph, graph->nodes->pdata[caller], function, 0);

	add_time(node, total_ns, 0, 0, 0);
	return node->id;
}

void call_graph_add_gaps(struct call_graph *graph, unsigned gaps)
{
	POINTERS_FOREACH (struct call_node, node, graph->nodes)
		node->marks |= gaps;
}

void call_graph_mark_inlined(struct call_graph *graph, const struct reader *reader)
{
	g_autoptr(GHashTable) inlined = table_new(NULL);
	const struct trace_function *function;

	for (unsigned i = 0; (function = reader_function(reader, i)); i++) {
		if (reader_inlined_copies(reader, function))
			g_hash_table_add(inlined, (void *)function_identity(function));
	}
	if (!g_hash_table_size(inlined))
		return;
	POINTERS_FOREACH (struct call_node, node, graph->nodes) {
		if (node->function &&
		    g_hash_table_contains(inlined, function_identity(node->function)))
			node->marks |= GAP_INLINED;
	}
}

static int compare_totals(const void *first, const void *second)
{
	const struct call_node *a = *(void *const *)first, *b = *(void *const *)second;

	return COMPARE(call_node_net_ns(b), call_node_net_ns(a))
		       ?: strcmp(function_label(a->function), function_label(b->function));
}

void call_nodes_sort(GPtrArray *nodes)
{
	g_ptr_array_sort(nodes, compare_totals);
}

void call_graph_sort(struct call_graph *graph)
{
	g_autoptr(GPtrArray) children = g_ptr_array_new();

	POINTERS_FOREACH (struct call_node, parent, graph->nodes) {
		struct call_node **link = &parent->first_child;

		g_ptr_array_set_size(children, 0);
		for (struct call_node *child = *link; child; child = child->next_sibling)
			g_ptr_array_add(children, child);
		call_nodes_sort(children);
		POINTERS_FOREACH (struct call_node, child, children) {
			parent->last_child = *link = child;
			link = &child->next_sibling;
		}
		*link = NULL;
	}
}

const struct call_node *call_graph_root(struct call_graph *graph,
					const struct trace_session *session)
{
	return root_of(graph, session);
}

unsigned call_graph_size(const struct call_graph *graph)
{
	return graph->nodes->len;
}

const struct call_node *call_node_skip(const struct call_node *node, const struct call_node *top)
{
	while (node != top && !node->next_sibling)
		node = node->parent;
	return node == top ? NULL : node->next_sibling;
}

const struct call_node *call_node_next(const struct call_node *node, const struct call_node *top)
{
	return node->first_child ?: call_node_skip(node, top);
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE((*(struct call_node *const *)a)->id, (*(struct call_node *const *)b)->id);
}

GPtrArray *call_node_find_outermost(const struct call_node *root, const char *name)
{
	GPtrArray *found = g_ptr_array_new();

	for (const struct call_node *node = root; node;) {
		if (node->function && function_answers_to(node->function, name)) {
			g_ptr_array_add(found, (void *)node);
			node = call_node_skip(node, root);
		} else {
			node = call_node_next(node, root);
		}
	}
	g_ptr_array_sort(found, compare_ids);
	/* Estimates are added last, so they have the highest ids. */
	while (found->len && call_node_is_estimate(found->pdata[found->len - 1]) &&
	       !call_node_is_estimate(found->pdata[0]))
		g_ptr_array_set_size(found, (int)found->len - 1);
	return found;
}

struct call_graph *call_graph_merge(const GPtrArray *nodes)
{
	struct call_graph *graph = call_graph_new(0);
	g_autoptr(GPtrArray) sources = g_ptr_array_new();
	g_autoptr(GPtrArray) copies = g_ptr_array_new(); /* by the id of the source */

	POINTERS_FOREACH (const struct call_node, top, nodes) {
		*slot_at(copies, top->parent->id) = root_of(graph, NULL);
		for (const struct call_node *node = top; node; node = call_node_next(node, top))
			g_ptr_array_add(sources, (void *)node);
	}
	/* Ids follow first calls, so this keeps the order of children and puts parents first. */
	g_ptr_array_sort(sources, compare_ids);
	POINTERS_FOREACH (const struct call_node, source, sources) {
		struct call_node *parent = *slot_at(copies, source->parent->id);
		struct call_node *copy =
			call_node_is_estimate(source)
				? estimate_of(graph, parent, source->function)
				: child_of(graph, parent, source->function, source->address);

		copy->calls += source->calls;
		copy->inherited += source->inherited;
		duration_range_join(&copy->total, source->total);
		duration_range_join(&copy->self, source->self);
		add_time(copy, source->total_ns, source->self_ns, source->overhead_ns,
			 source->marks);
		*slot_at(copies, source->id) = copy;
	}
	return graph;
}
