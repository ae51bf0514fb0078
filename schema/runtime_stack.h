/* The frames that a language runtime has on one stack, as its BPF walk lists them. */
#pragma once

#include <linux/types.h>

#define MAX_RUNTIME_FRAMES 256

struct runtime_frame {
	__u64 frame_pointer;
	__u64 function; /* 0 for none; the runtime gives other numbers their meaning */
};

/* Innermost first. Only `count` frames need to be passed on. */
struct runtime_stack {
	__u32 count;
	__u32 padding;
	__u64 leaf; /* the function that runs without a frame of its own, or 0 */
	__u64 task; /* the id of the goroutine that the thread works for, or 0 */
	__u64 end;  /* of the stack that is in use, if the runtime knows it; else 0 */
	struct runtime_frame frames[MAX_RUNTIME_FRAMES];
};

#define RUNTIME_STACK_SIZE(count) (32 + (count) * sizeof(struct runtime_frame))
_Static_assert(sizeof(struct runtime_stack) == RUNTIME_STACK_SIZE(MAX_RUNTIME_FRAMES),
	       "runtime stack");
