/* The graph command: the call graph of each session or of one function, or the tree of tasks. */
#pragma once

#include "user/view/model/summary.h"
#include "user/view/options/report_options.h"
#include "user/view/output/output.h"

struct graph;
/* Reads the whole trace. `function` may be NULL. The arguments must outlive the graph. */
MUST_CHECK struct error *graph_new(const struct trace_source *source,
				   const struct report_options *options, const char *function,
				   struct graph **out);
void graph_free(struct graph *graph);
DEFINE_AUTO(graph)

void graph_print(const struct graph *graph, struct output *output);
/* Says on stderr what the figures lack. */
void graph_warn(const struct graph *graph);
/* The set of enum gap that any of its figures has. */
unsigned graph_gaps(const struct graph *graph);
