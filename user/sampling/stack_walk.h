/* Unwinds a copy of a thread's registers and stack into named frames. */
#pragma once

#include "schema/sample_ring.h"
#include "user/runtime/runtimes.h"
#include "user/sampling/code_space.h"

struct captured_stack {
	int pid;
	GArray *space;
	const struct ring_sample *sample;
	uint64_t address;
	const GByteArray *bytes;
	bool still_sleeps; /* it was copied from outside, so `sample` has only registers */
};

struct walked_stack {
	const uint32_t *frames; /* of the sample writer, leaf first; valid until the next walk */
	size_t count;		/* at least 1 */
	bool is_whole;
	uint64_t stack_pointer; /* of the leaf */
	/* The end of a whole stack. Otherwise what was needed beyond the copy, or 0. */
	uint64_t stack_end;
};

struct stack_walker;

/* Both must outlive it. */
struct stack_walker *stack_walker_new(struct sample_writer *samples, struct runtimes *runtimes);
void stack_walker_free(struct stack_walker *walker);
/* For a thread that has no user stack. */
struct walked_stack stack_of_kernel(struct stack_walker *walker);
struct walked_stack stack_walk(struct stack_walker *walker, const struct captured_stack *captured);
