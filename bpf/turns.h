/* Times the turns of event loops by their system calls, so it needs no symbols and no probe. */
#pragma once

#include "bpf/common.h"
#include "schema/turns.h"

/* A loop may wait through several wrappers, whose frames differ a little. */
#define SAME_DEPTH_BYTES 1024
/* Until then, a thread's poll() may have been part of its start-up, and an epoll loop wins. */
#define TURNS_OF_A_SETTLED_LOOP 16

const volatile bool watches_turns;

__u64 lost_turns;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_THREADS);
	__type(key, __u32);
	__type(value, struct loop_state);
} loops SEC(".maps");

static __always_inline struct loop_state *loop_of(const struct thread_state *thread)
{
	__u32 tid = thread->tid;

	return watches_turns ? bpf_map_lookup_elem(&loops, &tid) : NULL;
}

/* NULL unless the thread is in a turn. */
static __always_inline struct loop_state *loop_in_turn(const struct thread_state *thread)
{
	struct loop_state *loop = loop_of(thread);

	return loop && loop->turn.start ? loop : NULL;
}

static __always_inline void end_off_cpu_time(struct loop_state *loop, __u64 now)
{
	if (loop->off_cpu_since && loop->is_blocked)
		loop->turn.blocked_ns += now - loop->off_cpu_since;
	else if (loop->off_cpu_since)
		loop->turn.runnable_ns += now - loop->off_cpu_since;
	loop->off_cpu_since = 0;
}

static __always_inline void turn_switch_in(const struct thread_state *thread)
{
	struct loop_state *loop = loop_in_turn(thread);

	if (loop)
		end_off_cpu_time(loop, bpf_ktime_get_ns());
}

static __always_inline void turn_wake(const struct thread_state *thread)
{
	struct loop_state *loop = loop_in_turn(thread);

	if (!loop || !loop->off_cpu_since)
		return;
	__u64 now = bpf_ktime_get_ns();

	end_off_cpu_time(loop, now);
	loop->off_cpu_since = now;
	loop->is_blocked = false;
}

/* Returns when the turn began, or 0 if the thread is in none. */
static __always_inline __u64 turn_switch_out(const struct thread_state *thread, bool blocks,
					     __u64 stack_pointer)
{
	struct loop_state *loop = loop_in_turn(thread);

	if (!loop)
		return 0;
	/* A pool thread polls for a DNS reply deep in its stack, and sleeps between jobs above
	 * that. */
	if (blocks && loop->kind == LOOP_SINGLE_POLL &&
	    stack_pointer > loop->stack_pointer + SAME_DEPTH_BYTES) {
		*loop = (struct loop_state){ 0 };
		return 0;
	}
	loop->off_cpu_since = bpf_ktime_get_ns();
	loop->is_blocked = blocks;
	return loop->turn.start;
}

static __always_inline enum loop_kind kind_of_wait(long number)
{
	if (arch_is_epoll_wait(number))
		return LOOP_EPOLL;
	return arch_is_poll(number) || arch_is_select(number) ? LOOP_POLL : LOOP_NONE;
}

/* The state of a loop that waits in this system call, and has had no turn. */
static __always_inline struct loop_state describe_wait(const volatile arch_word *registers,
						       long number)
{
	struct loop_state wait = { .stack_pointer = registers[ARCH_SP],
				   .descriptor = -1,
				   .kind = kind_of_wait(number) };

	if (wait.kind == LOOP_EPOLL)
		wait.descriptor = registers[ARCH_SYSCALL_FIRST];
	else if (arch_is_poll(number) && registers[ARCH_SYSCALL_SECOND] == 1)
		wait.kind = LOOP_SINGLE_POLL;
	return wait;
}

/* Notes a thread that sleeps in its loop at the attach, so that it is not taken to be stuck. */
static __always_inline void adopt_loop(struct task_struct *task)
{
	const struct thread_state *thread = watches_turns ? find_thread(task->pid) : NULL;

	if (!thread || task->__state == TASK_RUNNING)
		return;
	const volatile arch_word *registers = (const void *)bpf_task_pt_regs(task);
	struct loop_state wait = describe_wait(registers, arch_syscall_number(registers));
	__u32 tid = thread->tid;

	if (wait.kind)
		bpf_map_update_elem(&loops, &tid, &wait, BPF_NOEXIST);
}

static __always_inline bool is_same_loop(const struct loop_state *loop,
					 const struct loop_state *wait)
{
	if (loop->kind == LOOP_EPOLL || wait->kind == LOOP_EPOLL)
		return loop->descriptor == wait->descriptor;
	return loop->kind &&
	       wait->stack_pointer - loop->stack_pointer + SAME_DEPTH_BYTES < 2 * SAME_DEPTH_BYTES;
}

/* A wait within a turn, such as execSync()'s or a database client's, is part of that turn. */
static __always_inline bool is_nested(const struct loop_state *loop, const struct loop_state *wait)
{
	bool is_deeper = wait->stack_pointer < loop->stack_pointer;

	if (loop->kind == LOOP_EPOLL)
		return is_deeper || wait->kind != LOOP_EPOLL;
	return is_deeper && (wait->kind != LOOP_EPOLL || loop->turns >= TURNS_OF_A_SETTLED_LOOP);
}

static __always_inline void send_turn(const struct thread_state *thread,
				      const struct loop_state *loop)
{
	struct ring_turn record = { make_head(RING_TURN, thread), loop->turn, loop->descriptor, 0 };

	record.head.flags = loop->kind;
	if (record.head.time - loop->turn.start < LONG_TURN_NS
		    ? !send_bulk(&record, sizeof(record))
		    : bpf_ringbuf_output(&ring, &record, sizeof(record), BPF_RB_NO_WAKEUP))
		__sync_fetch_and_add(&lost_turns, 1);
}

/* A program may go on after its loop, as after asyncio.run(), and the descriptor may be reused. */
static __always_inline void end_if_closed(const volatile arch_word *registers)
{
	const struct thread_state *thread = current_thread();
	struct loop_state *loop = thread ? loop_of(thread) : NULL;

	if (!loop || loop->kind != LOOP_EPOLL ||
	    loop->descriptor != (__s32)registers[ARCH_SYSCALL_FIRST])
		return;
	send_turn(thread, loop);
	*loop = (struct loop_state){ .descriptor = -1 };
	send_turn(thread, loop);
}

/* These two run for every system call on the machine, so they test its number first. */
SEC("?tp_btf/sys_enter")
int on_syscall(__u64 *arguments)
{
	if (arch_is_close(arguments[1]) && armed)
		end_if_closed((const void *)arguments[0]);
	const struct thread_state *thread =
		kind_of_wait(arguments[1]) && armed ? current_thread() : NULL;

	if (!thread)
		return 0;
	struct loop_state wait = describe_wait((const void *)arguments[0], arguments[1]);
	struct loop_state *loop = loop_of(thread);
	__u32 tid = thread->tid;

	if (loop && is_same_loop(loop, &wait)) {
		send_turn(thread, loop);
		loop->turn = wait.turn;
		loop->turns++;
	} else if (!loop || !is_nested(loop, &wait)) {
		bpf_map_update_elem(&loops, &tid, &wait, BPF_ANY);
		send_turn(thread, &wait);
	}
	return 0;
}

SEC("?tp_btf/sys_exit")
int on_syscall_return(__u64 *arguments)
{
	const volatile arch_word *registers = (const void *)arguments[0];
	long number = arch_syscall_number(registers);
	const struct thread_state *thread = kind_of_wait(number) && armed ? current_thread() : NULL;

	if (!thread)
		return 0;
	struct loop_state *loop = loop_of(thread);

	if (loop && !loop->turn.start)
		loop->turn.start = bpf_ktime_get_ns();
	if (loop)
		return 0;
	/* It has waited since before the recording. */
	struct loop_state wait = describe_wait(registers, number);
	__u32 tid = thread->tid;

	wait.turn.start = bpf_ktime_get_ns();
	bpf_map_update_elem(&loops, &tid, &wait, BPF_ANY);
	return 0;
}
