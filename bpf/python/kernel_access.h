/* How BPF reads CPython's memory, and sends what it finds to the tracer. */
#pragma once

#include "schema/python.h"
#include "vmlinux/core.h"

#define PYTHON_RING_SIZE (1 << 20)
#define PYTHON_KNOWN_SLOTS 8192
/* A key that may be reused is trusted for this part of the time that it has been seen to last. */
#define PYTHON_TRUST_DIVISOR 32
#define PYTHON_MAX_TRUST_NS 50000000

/* Two CPUs may write a slot at once, so the key is stored mixed with the id. */
struct python_known {
	__u64 check;
	__u64 id;
	__u64 since;
	__u64 until;
};

/* A key that is displaced merely has its names read, or sent, again. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, PYTHON_KNOWN_SLOTS);
	__type(key, __u32);
	__type(value, struct python_known);
} python_known SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, PYTHON_RING_SIZE);
} python_ring SEC(".maps");

/* A global function is verified once, however it is reached. */
#define PYTHON_STEP __attribute__((noinline))

static __always_inline bool python_read(struct python_capture *c __attribute__((unused)), void *to,
					__u64 size, __u64 address)
{
	return bpf_probe_read_user(to, size, (void *)address) == 0;
}

/* The tracer looks here whenever it meets an id that it does not know. */
static __always_inline bool python_send(struct python_capture *c)
{
	return !bpf_ringbuf_output(&python_ring, &c->record, sizeof(c->record), BPF_RB_NO_WAKEUP);
}

static __always_inline void python_repeat(__u32 limit, long (*step)(__u32, void *),
					  struct python_capture *c)
{
	bpf_loop(limit, step, &c, 0);
}

static __always_inline volatile struct python_known *python_slot(__u64 key)
{
	return bpf_map_lookup_elem(&python_known, &(__u32){ key % PYTHON_KNOWN_SLOTS });
}

/* The id that was remembered for the key, or 0. */
static __always_inline __u64 python_recall(const struct python_capture *c, __u64 key)
{
	const volatile struct python_known *slot = python_slot(key);
	__u64 id = slot ? slot->id : 0;

	return slot && (slot->check ^ id) == key && c->now < slot->until ? id : 0;
}

static __always_inline void python_remember(const struct python_capture *c, __u64 key, __u64 id,
					    bool is_unique)
{
	volatile struct python_known *slot = python_slot(key);

	if (!slot)
		return;
	if (slot->id != id || slot->check != (key ^ id))
		slot->since = c->now;
	__u64 trust = (c->now - slot->since) / PYTHON_TRUST_DIVISOR;

	slot->until =
		is_unique ? -1
			  : c->now + (trust < PYTHON_MAX_TRUST_NS ? trust : PYTHON_MAX_TRUST_NS);
	slot->check = key ^ id;
	slot->id = id;
}
