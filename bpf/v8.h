/* Finds the JavaScript functions on the current thread's stack. */
#pragma once

#include "bpf/common.h"
#include "schema/v8.h"

#define V8_MAX_PROCESSES 4096
#define V8_RING_SIZE (4 << 20)

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, V8_MAX_PROCESSES);
	__type(key, __u32);
	__type(value, struct v8_layout);
} v8_layouts SEC(".maps");

/* The ids that the tracer knows. One that is displaced is merely described again. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, V8_KNOWN_SLOTS);
	__type(key, __u32);
	__type(value, __u64);
} v8_known SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, V8_RING_SIZE);
} v8_ring SEC(".maps");

#ifdef ARCH_V8_HEADER

/* Calls may nest 8 deep and share 512 bytes of stack. Those from the walk to a text take 7. */
#define V8_STEP __attribute__((noinline))

static __always_inline bool v8_read(struct v8_capture *c __attribute__((unused)), void *to,
				    __u64 size, __u64 address)
{
	return bpf_probe_read_user(to, size, (void *)address) == 0;
}

/* The tracer looks here whenever it meets an id that it does not know. */
static __always_inline bool v8_send(struct v8_capture *c, __u64 size)
{
	return bpf_ringbuf_output(&v8_ring, &c->record, size, BPF_RB_NO_WAKEUP) == 0;
}

static __always_inline void v8_repeat(__u32 limit, long (*step)(__u32, void *),
				      struct v8_capture *c)
{
	bpf_loop(limit, step, &c, 0);
}

static __always_inline __u64 *v8_known_slot(struct v8_capture *c __attribute__((unused)), __u64 id)
{
	__u32 slot = id % V8_KNOWN_SLOTS;

	return bpf_map_lookup_elem(&v8_known, &slot);
}

#include "bpf/v8_stack.h"

static __always_inline void v8_fill(struct v8_capture *capture, __u32 pid, const void *registers)
{
	const struct v8_layout *layout = bpf_map_lookup_elem(&v8_layouts, &pid);

	if (!layout)
		return;
	v8_begin(capture, layout, pid, bpf_get_current_pid_tgid());
	v8_inspect_leaf(capture, registers);
	v8_walk(capture);
}

#else
/* Only 64-bit builds of V8 are understood. */
#define v8_fill(capture, pid, registers) ((void)(pid), (void)(registers))
#endif

/*
 * Fills capture->stack. `pid` is the one that runtimes_add_file() was given, and `registers` are a
 * copy of the thread's own in user mode. It never sleeps.
 */
static __always_inline void v8_capture(struct v8_capture *capture, __u32 pid,
				       const __u64 *registers)
{
	capture->stack.count = 0;
	capture->stack.leaf = V8_NO_FRAME;
	v8_fill(capture, pid, registers);
}
