/* The call graphs of two traces, laid over each other. It points into both traces. */
#pragma once

#include "user/view/diff/sample_pair.h"

#define ONLY_IN_BASE "[only in the base]"

struct graph_diff {
	/*
	 * By side. Both have every path of either trace under the same id, with a time of 0 where
	 * that trace lacks it. Their times have no overhead, and those of the other are scaled.
	 */
	struct call_graph *graphs[2];
	GArray *paths; /* struct path_diff, by id */
	GPtrArray *functions;
};

struct path_diff {
	const struct call_node *nodes[2]; /* of the traces' own graphs; NULL where one lacks it */
	struct change change;
	bool is_only_in_base; /* a frame of the tower that graph_diff_flame() adds */
};

/* `samples` is NULL for calls, and `scale` is then what divides the other trace's times. */
struct graph_diff *graph_diff_new(struct call_graph *const graphs[2],
				  const struct sample_pair *samples, double scale);
void graph_diff_free(struct graph_diff *diff);
DEFINE_AUTO(graph_diff)

/*
 * Returns a new graph to draw: the other trace's paths, and beneath a frame named ONLY_IN_BASE
 * those that only the base has. Fills `paths` with a struct path_diff for each of its ids.
 */
struct call_graph *graph_diff_flame(const struct graph_diff *diff, GArray *paths);
