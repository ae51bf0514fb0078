/*
 * The call graph as a list of whole stacks. Such a list grows with the square of the depth, so of
 * the frames past STACK_DEPTH_MAX only the innermost is kept, under one named "[deeper calls]".
 */
#pragma once

#include "user/view/model/call_graph.h"

#define STACK_DEPTH_MAX 1024

struct stack {
	const struct trace_function *const *frames; /* the outermost first */
	unsigned depth;
	uint64_t calls;
	uint64_t samples; /* spent in the innermost frame itself */
};

typedef void stack_visitor(const struct stack *stack, void *context);

/*
 * Visits each stack. Together with those beneath it, a stack has one sample for each whole
 * `sample_ns` of its total time. Pass 0 for a graph of samples, to use their own counts.
 */
void stacks_walk(struct call_graph *graph, uint64_t sample_ns, stack_visitor *visit, void *context);
