/* Finds the JavaScript functions on the current thread's stack. */
#pragma once

#include "bpf/v8/kernel_access.h"

#define V8_MAX_PROCESSES 4096

/* By the tracer's pid. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, V8_MAX_PROCESSES);
	__type(key, __u32);
	__type(value, struct v8_layout);
} v8_layouts SEC(".maps");

/* Only 64-bit builds of V8 are understood. */
#if __has_include(V8_CPU_HEADER)
#include "bpf/v8/walk.h"

static __always_inline void v8_capture(struct v8_capture *capture, __u32 pid,
				       const __u64 *registers, __u64 stack_end)
{
	const struct v8_layout *layout = bpf_map_lookup_elem(&v8_layouts, &pid);

	if (!layout)
		return;
	capture->walk.stack_end = stack_end;
	v8_begin(capture, layout, pid, bpf_get_current_pid_tgid());
	v8_inspect_leaf(capture, (const void *)registers);
	v8_walk(capture);
}
#else
#define v8_capture(capture, pid, registers, stack_end) \
	((void)(pid), (void)(registers), (void)(stack_end))
#endif
