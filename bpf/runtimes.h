/* Has each language runtime that is read in the kernel list its frames on the current stack. */
#pragma once

#include "bpf/go/capture.h"
#include "bpf/python/capture.h"
#include "bpf/v8/capture.h"

/* Each member starts with the result, and goes on with the runtime's working memory. */
union runtime_capture {
	struct runtime_stack stack;
	struct v8_capture v8;
	struct python_capture python;
};

/* `registers` are the thread's own in user mode, and `stack_end` may be 0. It never sleeps. */
static __always_inline void runtimes_capture(union runtime_capture *capture, __u32 pid,
					     const __u64 *registers, __u64 stack_end)
{
	capture->stack.count = capture->stack.leaf = 0;
	capture->stack.task = capture->stack.end = 0;
	go_capture(&capture->stack, pid, registers);
	v8_capture(&capture->v8, pid, registers, stack_end);
	python_capture(&capture->python, pid);
}
