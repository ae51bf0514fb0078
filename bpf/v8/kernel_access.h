/* How BPF reads V8's heap, and sends what it finds to the tracer. */
#pragma once

#include "vmlinux/vmlinux.h"

#include <bpf/bpf_helpers.h>

#include "schema/v8.h"

#define V8_RING_SIZE (4 << 20)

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

/* Keeps a function apart. BPF calls may nest 8 deep, and from the walk to a string they take 7. */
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
