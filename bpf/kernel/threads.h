/*
 * The state of each traced thread, keyed by its tid in the initial pid namespace.
 *
 * Every hit and every context switch looks a thread up. The kernel inlines an array's lookup, while
 * a hash map's takes a twentieth of a hit's time. So a thread lives in an array slot chosen by its
 * tid, and in a hash map only if another thread has that slot.
 */
#pragma once

#include "schema/ring.h"
#include "vmlinux/core.h"

#define MAX_THREADS 65536
#define THREAD_SLOTS 1024
#define SLOT_BEING_FILLED 0xffffffff

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, THREAD_SLOTS);
	__type(key, __u32);
	__type(value, struct thread_slot);
} thread_slots SEC(".maps");

/* The threads whose array slot was already taken. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_THREADS);
	__type(key, __u32);
	__type(value, struct thread_state);
} other_threads SEC(".maps");

static __always_inline struct thread_slot *slot_of(__u32 kernel_tid)
{
	return bpf_map_lookup_elem(&thread_slots, &(__u32){ kernel_tid % THREAD_SLOTS });
}

static __always_inline struct thread_state *find_thread(__u32 kernel_tid)
{
	struct thread_slot *slot = slot_of(kernel_tid);

	/* The idle task has tid 0, which also marks a free slot. */
	if (!slot || !kernel_tid)
		return NULL;
	if (slot->kernel_tid == kernel_tid)
		return &slot->thread;
	return slot->has_overflowed ? bpf_map_lookup_elem(&other_threads, &kernel_tid) : NULL;
}

static __always_inline struct thread_state *current_thread(void)
{
	/* Recent kernels inline bpf_get_current_task_btf(), which saves a helper call. */
	return find_thread(has_btf ? (__u32)bpf_get_current_task_btf()->pid
				   : (__u32)bpf_get_current_pid_tgid());
}

static __always_inline void forget_thread(__u32 kernel_tid)
{
	struct thread_slot *slot = slot_of(kernel_tid);

	if (!slot)
		return;
	if (slot->has_overflowed)
		bpf_map_delete_elem(&other_threads, &kernel_tid);
	__sync_val_compare_and_swap(&slot->kernel_tid, kernel_tid, 0);
}

/* What a thread starts with. A whole struct thread_state hardly fits on the BPF stack. */
struct new_thread {
	__u32 tid;
	__u32 pid;
	bool active;
};

static __always_inline void name_thread(struct thread_state *thread, struct new_thread named)
{
	thread->pid = named.pid;
	thread->active = named.active;
	thread->tid = named.tid;
}

/* Replaces any thread with this tid. Returns false if there is no room. */
static __always_inline bool store_thread(__u32 kernel_tid, struct new_thread named)
{
	static struct thread_state blank;
	struct thread_slot *slot = slot_of(kernel_tid);

	if (!slot)
		return false;
	forget_thread(kernel_tid);
	if (__sync_val_compare_and_swap(&slot->kernel_tid, 0, SLOT_BEING_FILLED)) {
		slot->has_overflowed = true;
		/* Until it is named, its records have the tid 0, and the tracer ignores them. */
		struct thread_state *thread =
			bpf_map_update_elem(&other_threads, &kernel_tid, &blank, BPF_ANY)
				? NULL
				: bpf_map_lookup_elem(&other_threads, &kernel_tid);

		if (thread)
			name_thread(thread, named);
		return thread;
	}
	__builtin_memset(&slot->thread, 0, __builtin_offsetof(struct thread_state, registers));
	name_thread(&slot->thread, named);
	__sync_val_compare_and_swap(&slot->kernel_tid, SLOT_BEING_FILLED, kernel_tid);
	return true;
}
