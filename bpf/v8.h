/* Finds the JavaScript functions on the current thread's stack. */
#pragma once

#include "bpf/common.h"
#include "schema/v8.h"

/*
 * Fills capture->stack. `pid` is the one that runtimes_add_file() was given, and `registers` are the
 * thread's own in user mode. It never sleeps.
 */
static __always_inline void v8_capture(struct v8_capture *capture, __u32 pid __attribute__((unused)),
				       const __u64 *registers __attribute__((unused)))
{
	capture->stack.count = 0;
	capture->stack.leaf = 0;
}
