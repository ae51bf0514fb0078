/* One pass over a trace that gathers what report, graph and tui show. */
#pragma once

#include "user/view/model/caveats.h"
#include "user/view/model/graph_estimates.h"
#include "user/view/model/sample_profile.h"
#include "user/view/model/task_stats.h"

enum summary_part {
	SUMMARY_FUNCTIONS = 1 << 0,
	SUMMARY_HISTOGRAMS = 1 << 1, /* with SUMMARY_FUNCTIONS */
	SUMMARY_TASKS = 1 << 2,
	SUMMARY_GRAPH = 1 << 3,
	SUMMARY_OVERLOADS = 1 << 4, /* with SUMMARY_GRAPH: overloads stay apart */
	SUMMARY_RANGES = 1 << 5,    /* with SUMMARY_GRAPH */
};

/* A part that was not asked for is NULL. */
struct summary {
	const char *directory;
	struct reader *reader;
	struct sample_profile *profile; /* NULL for calls; otherwise it owns the reader */
	struct function_stats *functions;
	GArray *tasks;			   /* for task_stats_row() */
	struct call_graph *graph;	   /* per session */
	struct trace_coverage *coverage;   /* with `functions`, if anything was given up */
	struct graph_estimates *estimates; /* NULL unless the graph has samples beneath its calls */
	struct caveats caveats;
	unsigned gaps; /* of the whole trace, so every figure has them */
};

MUST_CHECK struct error *summary_new(const struct trace_source *source, unsigned parts,
				     struct summary **out);
/* The same for a view that can show samples as well. */
MUST_CHECK struct error *summary_new_or_sampled(const struct trace_source *source, unsigned parts,
						struct summary **out);
void summary_free(struct summary *summary);
DEFINE_AUTO(summary)

/* As call_graph_merge(). For samples, it also sorts the result and `nodes`, heaviest first. */
struct call_graph *summary_merge_calls(const struct summary *summary, GPtrArray *nodes);
/* Returns the gaps that any of its figures has. */
unsigned summary_all_gaps(const struct summary *summary);
/* Says on stderr what the figures lack. */
void summary_warn(const struct summary *summary);

/* Returns the error for a name that no call has. It suggests a similar name if there is one. */
NEW_ERROR struct error *summary_no_such_function(const struct summary *summary, const char *name);
