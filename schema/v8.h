/* What BPF copies out of V8's heap, and what it must know to find it. */
#pragma once

#include <linux/types.h>

#define V8_MAX_FRAMES 256

struct v8_frame {
	__u64 frame_pointer;
	__u64 function; /* an id that a description has introduced */
};

/* The JavaScript frames of one stack, innermost first. Only `count` frames need to be passed on. */
struct v8_stack {
	__u32 count;
	__u32 padding;
	__u64 leaf; /* the function that runs without a frame of its own, or 0 */
	struct v8_frame frames[V8_MAX_FRAMES];
};

#define V8_STACK_SIZE(count) (16 + (count) * sizeof(struct v8_frame))
_Static_assert(sizeof(struct v8_stack) == V8_STACK_SIZE(V8_MAX_FRAMES), "v8 stack");

/* Too large for the BPF stack: keep it in a map, and do not share it while it is in use. */
struct v8_capture {
	struct v8_stack stack;
	__u64 scratch[128];
};
