/* The maps and settings that all programs share. */
#pragma once

#include ARCH_BPF_HEADER
#include "bpf/kernel/threads.h"
#include "schema/probe.h"
#include "schema/ring.h"
#include "schema/waiting.h"
#include "vmlinux/core.h"

/* The offset of pid in a task_struct, where tgid follows it. It is used only without BTF. */
const volatile __u32 task_id_offset;
/* Hits are dropped once the ring holds this many bytes, to leave room for vital records. */
const volatile __u64 ring_limit;
/* True for a launched command, whose parent is the keeper. See user/record/target/keeper.h. */
const volatile bool has_keeper;
const volatile bool has_stubs;
const volatile bool sends_switches;

__u32 armed;	      /* until the tracer sets it, hits are only counted */
__u32 growth_pause;   /* enum growth_pause */
__u32 tasks_can_wait; /* the tracer need not be woken for a new process, since it will not probe it
			 yet */
__u32 tracer_pid;
__u32 command_kernel_pid; /* the tgid of a launched command, the only process to be adopted */
__u32 tracer_namespace_level;
__u32 tracer_asleep;
__u32 stack_dumps_wanted;
__u64 lost_task_records;
__u64 lost_switches;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__uint(value_size, sizeof(struct wait_board));
} wait_board SEC(".maps");

static __always_inline struct wait_board *the_board(void)
{
	return bpf_map_lookup_elem(&wait_board, &(__u32){ 0 });
}

/* Whether the thread is waiting for the tracer. What it does meanwhile is not the program's. */
static __always_inline bool is_waiting(const struct thread_state *thread)
{
	return thread->holding || thread->parked;
}

struct task_ids {
	__u32 tid;
	__u32 pid;
};

/* Returns the task's ids in the initial pid namespace. */
static __always_inline struct task_ids kernel_ids(const struct task_struct *task)
{
	struct task_ids ids = { 0 };

	if (has_btf)
		return (struct task_ids){ BPF_CORE_READ(task, pid), BPF_CORE_READ(task, tgid) };
	bpf_probe_read_kernel(&ids, sizeof(ids), (const char *)task + task_id_offset);
	return ids;
}

static __always_inline struct ring_head make_head(__u8 kind, const struct thread_state *thread)
{
	return (struct ring_head){ .kind = kind,
				   .cpu = bpf_get_smp_processor_id(),
				   .tid = thread->tid,
				   .time = bpf_ktime_get_ns() };
}

/* Sends a record that the tracer must act on at once, and wakes the tracer. */
static __always_inline bool send_urgent(void *record, __u64 size)
{
	return bpf_ringbuf_output(&ring, record, size, BPF_RB_FORCE_WAKEUP) == 0;
}

/* Waking the tracer costs more than a hit, so that is done only once the ring starts to fill. */
static __always_inline __u64 bulk_wake_flag(__u64 filled)
{
	if (filled <= ring_limit / 8 || !tracer_asleep)
		return BPF_RB_NO_WAKEUP;
	tracer_asleep = 0;
	return BPF_RB_FORCE_WAKEUP;
}

/* Sends a frequent kind of record. Returns false if the ring is too full. */
static __always_inline bool send_bulk(void *record, __u64 size)
{
	__u64 filled = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);

	if (filled > ring_limit)
		return false;
	return bpf_ringbuf_output(&ring, record, size, bulk_wake_flag(filled)) == 0;
}

static __always_inline void end_parking(struct thread_state *thread)
{
	struct ring_head head = make_head(RING_UNPARK, thread);

	thread->parked = NOT_PARKED;
	bpf_ringbuf_output(&ring, &head, sizeof(head), BPF_RB_NO_WAKEUP);
}

/*
 * Whether a thread that is switched out in this state was stopped by the keeper. A debugger's stop
 * looks the same, and is taken for one while the keeper has any thread under ptrace.
 */
static __always_inline bool is_stopped_by_keeper(__u32 task_state)
{
	const struct wait_board *board =
		has_keeper && (task_state & TASK_TRACED) ? the_board() : NULL;

	return board && board->seized_threads;
}
