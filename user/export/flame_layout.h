/* Where the frames of a flame graph go, and their colours. */
#pragma once

#include "user/view/model/call_graph.h"

struct flame_frame {
	const struct call_node *node;
	uint64_t offset_ns; /* from the left edge */
};

/*
 * The `limit` widest frames as struct flame_frame, callers first and from left to right, with the
 * widest callee leftmost. The root is not among them.
 */
GArray *flame_layout(struct call_graph *graph, unsigned limit);

/* Returns a sentence about the frames that were left out, or NULL. Free with g_free(). */
char *flame_layout_caveat(const struct call_graph *graph, const GArray *frames);

/* Returns a hue in degrees. It depends only on the name, so all exports agree. */
unsigned function_hue(const struct trace_function *function);
