/* Unwinds a sample, and names its frames for the trace. */
#pragma once

#include "schema/sample_ring.h"
#include "user/runtime/frame_namers.h"
#include "user/sampling/inlined_frames.h"

struct captured_stack {
	int pid;
	GArray *mappings;
	const struct ring_sample *sample;
	uint64_t address;
	const GByteArray *bytes;
	const struct ring_kernel_stack *kernel; /* or NULL */
	bool still_sleeps; /* it was copied from outside, so `sample` has only registers */
	int tid;
};

struct named_stack {
	const uint32_t *frames; /* of the sample writer, leaf first; valid until the next stack */
	size_t count;		/* at least 1 */
	bool is_whole;
	uint64_t stack_end; /* as in struct unwound_stack */
};

/* Both must outlive it. */
struct stack_namer *stack_namer_new(struct sample_writer *samples, struct frame_namers *runtimes);
void stack_namer_free(struct stack_namer *namer);
/* From now on, stacks have the frames of inlined native functions. `inlined` must outlive it. */
void stack_namer_add_inlined(struct stack_namer *namer, struct inlined_frames *inlined);
/* For a thread that has no user stack. `kernel` may be NULL. */
struct named_stack stack_of_kernel(struct stack_namer *namer,
				   const struct ring_kernel_stack *kernel);
struct named_stack stack_name(struct stack_namer *namer, const struct captured_stack *captured);
