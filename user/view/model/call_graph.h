/*
 * Calls merged by the path that led to them. Calls can nest 100,000 deep, so walk the graph with
 * call_node_next() and not by recursion. It points into its reader, which must outlive it.
 */
#pragma once

#include "user/trace/read/reader.h"
#include "user/view/model/duration_range.h"

struct call_node {
	const struct trace_function *function; /* NULL for a root */
	struct call_node *parent;
	struct call_node *first_child; /* children come in order of their first call */
	struct call_node *next_sibling;
	uint64_t calls;
	uint64_t total_ns; /* a root has the sum of its children */
	uint64_t self_ns;
	uint64_t overhead_ns;	     /* the part of total_ns that tracing took */
	struct duration_range total; /* of single calls; a root and samples have NO_DURATIONS */
	struct duration_range self;
	unsigned inherited; /* calls that a forked child returned from again; not in `calls` */
	uint64_t address;   /* of the first call */
	unsigned id;	    /* dense from 0, for a view's own arrays; above that of the parent */
	unsigned depth;	    /* 0 for a root */
	unsigned marks;	    /* enum call_mark and enum gap, of any of the calls */

	/* These are private to call_graph.c. */
	unsigned key;
	struct call_node *last_child;
	struct call_node *next_in_bucket;
};

static inline bool call_node_is_estimate(const struct call_node *node)
{
	return node->function && node->function->kind == FUNCTION_SAMPLED;
}

/* The total less the overhead. Nodes are ranked by it, and a flame graph is drawn to it. */
static inline uint64_t call_node_net_ns(const struct call_node *node)
{
	return node->total_ns - node->overhead_ns;
}

/* With 0, the whole trace has one root and overloads are merged. */
enum call_graph_flag {
	CALL_GRAPH_PER_SESSION = 1 << 0,
	CALL_GRAPH_KEEP_OVERLOADS = 1 << 1,
	CALL_GRAPH_RANGES = 1 << 2, /* or else every node has NO_DURATIONS */
};

struct call_graph;
struct call_graph *call_graph_new(unsigned flags);
void call_graph_free(struct call_graph *graph);
DEFINE_AUTO(call_graph)

/*
 * Hangs the calls of a forked child beneath the inherited calls that it never leaves, which are not
 * in the stream. Children can then add up to more than their parent, so flame graphs do not use it.
 */
void call_graph_graft_forks(struct call_graph *graph, const struct reader *reader);

/* Takes every event of the stream. Returns the node of an entry or an exit, else NULL. */
const struct call_node *call_graph_add(struct call_graph *graph, const struct event *event);
/* Takes as much of a run as it can. */
void call_graph_add_run(struct call_graph *graph, struct call_run *shared);

/* Adds samples of one stack, outermost frame first. A node's `calls` then counts samples. */
void call_graph_add_samples(struct call_graph *graph, const struct trace_session *session,
			    const struct trace_function *const *frames, unsigned depth,
			    uint64_t count, uint64_t weight_ns);
/* Adds a node for a FUNCTION_SAMPLED. It has no calls, and changes no other node's figures. */
const struct call_node *call_graph_add_estimate(struct call_graph *graph,
						const struct call_node *parent,
						const struct trace_function *function,
						uint64_t total_ns, uint64_t self_ns);
/* Adds time to a callee of the node with the id `caller`, even if it is new. Returns its id. */
unsigned call_graph_add_time(struct call_graph *graph, unsigned caller,
			     const struct trace_function *function, uint64_t total_ns);
/* Adds these gaps to the marks of every node. */
void call_graph_add_gaps(struct call_graph *graph, unsigned gaps);
/* Marks the nodes of the functions that have inlined copies. */
void call_graph_mark_inlined(struct call_graph *graph, const struct reader *reader);
/* Puts the children of each node in order of their net time, the longest first. */
void call_graph_sort(struct call_graph *graph);
/* Sorts an array of nodes in the same order. */
void call_nodes_sort(GPtrArray *nodes);

/* Never NULL. `session` counts only with CALL_GRAPH_PER_SESSION, and may otherwise be NULL. */
const struct call_node *call_graph_root(struct call_graph *graph,
					const struct trace_session *session);
/* The number of nodes, roots included. */
unsigned call_graph_size(const struct call_graph *graph);

/* The node after `node` in a walk of `top`'s subtree, parents first. NULL at the end. */
const struct call_node *call_node_next(const struct call_node *node, const struct call_node *top);
/* The same, but skips what is beneath `node`. */
const struct call_node *call_node_skip(const struct call_node *node, const struct call_node *top);

/*
 * The nodes under `root` with this name and no such ancestor, in order of their first call. They
 * are estimates only if no call has the name.
 */
GPtrArray *call_node_find_outermost(const struct call_node *root, const char *name);
/* Returns a new graph with these nodes and their subtrees beneath its root, merged by function. */
struct call_graph *call_graph_merge(const GPtrArray *nodes);
