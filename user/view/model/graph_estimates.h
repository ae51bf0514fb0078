/* Builds a call graph that has samples beneath its calls, as nodes of the kind FUNCTION_SAMPLED. */
#pragma once

#include "user/view/model/call_graph.h"
#include "user/view/options/trace_source.h"

struct graph_estimates;
/*
 * Leaves `*out` NULL if there are no samples to show. The graph and the reader must outlive it, and
 * it owns the functions of the nodes that it adds.
 */
MUST_CHECK struct error *graph_estimates_new(struct call_graph *graph, const struct reader *reader,
					     const struct trace_source *source,
					     struct graph_estimates **out);
void graph_estimates_free(struct graph_estimates *estimates);

/* Takes the place of call_graph_add(). */
void graph_estimates_add(struct graph_estimates *estimates, const struct event *event);
/* Adds the nodes. Call it after the last event. */
void graph_estimates_finish(struct graph_estimates *estimates);

/* Returns what the mark ~ means, for g_free(), or NULL if no node has it. Accepts NULL. */
char *graph_estimates_legend(const struct graph_estimates *estimates);
/* Expands a symbol that only one sampled function has, as "f" to "f a.js:1", or returns `name`. */
const char *graph_estimates_full_name(const struct graph_estimates *estimates, const char *name);
