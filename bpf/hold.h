/* Makes a thread wait, with no signal and no ptrace, until the tracer has placed its probes. */
#pragma once

#include "bpf/common.h"
#include "schema/waiting.h"

#define MAX_LOOPS (1 << 23)
/* Yielding takes the mmap lock, which the tracer needs for each probe. Done on every round, it
 * starves the tracer. */
#define YIELD_INTERVAL_NS 50000

/* Without bpf_loop(). The verifier walks every round, but a global function only once. */
#define POLLS_PER_YIELD 128
#define PLAIN_LOOPS 1024

/* Without uprobe_multi. user/record/single_probes.h tells why. */
const volatile bool counts_waiters;
__u32 waiting_at[MAX_SINGLE_PROBES];
__u64 tracer_blocked_since;

/* Without BTF: by pid, an address in the gap beneath the process's stack. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_THREADS);
	__type(key, __u32);
	__type(value, __u64);
} stack_gaps SEC(".maps");

struct wait {
	__u64 deadline;
	__u64 mapped_address;
	__u32 ticket;
	__u64 next_yield;
};

static __always_inline bool is_answered(__u32 ticket)
{
	return (__s32)(*(volatile __u32 *)&answers[ticket % ANSWER_SLOTS] - ticket) >= 0;
}

static __always_inline bool wait_is_over(__u32 ticket, __u64 deadline)
{
	__u64 blocked_since = counts_waiters ? *(volatile __u64 *)&tracer_blocked_since : 0;
	__u64 now = bpf_ktime_get_ns();

	return is_answered(ticket) || *(volatile __u32 *)&tracer_gone || now > deadline ||
	       (blocked_since && now > blocked_since + MAX_BLOCKED_NS);
}

static long poll_once(__u32 index __attribute__((unused)), struct wait *wait)
{
	char byte;

	/* BPF cannot sleep, but this helper gives the CPU up when the scheduler wants it. */
	if (bpf_ktime_get_ns() >= wait->next_yield) {
		bpf_copy_from_user_task(&byte, 1, (void *)wait->mapped_address,
					bpf_get_current_task_btf(), 0);
		wait->next_yield = bpf_ktime_get_ns() + YIELD_INTERVAL_NS;
	}
	return wait_is_over(wait->ticket, wait->deadline);
}

static long poll_many(__u32 index __attribute__((unused)), struct wait *wait)
{
	bpf_loop(MAX_LOOPS, poll_once, wait, 0);
	return wait_is_over(wait->ticket, wait->deadline);
}

__noinline int plain_poll_and_yield(__u32 ticket, __u64 deadline, __u64 stack_gap)
{
	char byte;

	if (has_btf)
		return true;
	/* The read fails, but first the kernel offers the CPU up on its way to growing the stack.
	 */
	bpf_copy_from_user(&byte, 1, (void *)stack_gap);
#pragma nounroll
	for (int i = 0; i < POLLS_PER_YIELD; i++) {
		if (wait_is_over(ticket, deadline))
			return true;
	}
	return false;
}

__noinline int plain_poll_many(__u32 ticket, __u64 deadline, __u64 stack_gap)
{
#pragma nounroll
	for (int i = 0; !has_btf && i < PLAIN_LOOPS; i++) {
		if (plain_poll_and_yield(ticket, deadline, stack_gap))
			return true;
	}
	return false;
}

__noinline int plain_wait(__u32 ticket, __u64 deadline, __u32 pid)
{
	const __u64 *found = bpf_map_lookup_elem(&stack_gaps, &pid);
	__u64 stack_gap = found ? *found : 0;

#pragma nounroll
	for (int i = 0; !has_btf && i < PLAIN_LOOPS; i++) {
		if (plain_poll_many(ticket, deadline, stack_gap))
			return true;
	}
	return false;
}

static __always_inline void count_waiter(__u64 cookie, int change)
{
	__u64 probe = COOKIE_PROBE(cookie);

	barrier_var(probe);
	if (counts_waiters && probe < MAX_SINGLE_PROBES)
		__sync_fetch_and_add(&waiting_at[probe], change);
}

/* Returns whether the tracer answered in time. */
static __always_inline bool hold_thread(struct thread_state *thread, struct ring_hold *hold,
					__u64 patience_ns, __u64 mapped_address)
{
	struct wait wait = { hold->hit.head.time + patience_ns, mapped_address,
			     __sync_fetch_and_add(&last_ticket, 1) + 1, 0 };

	hold->ticket = wait.ticket;
	thread->holding = true;
	count_waiter(hold->hit.cookie, 1);
	bool sent = send_urgent(hold, sizeof(*hold));

	if (sent && has_btf)
		bpf_loop(MAX_LOOPS, poll_many, &wait, 0);
	else if (sent)
		plain_wait(wait.ticket, wait.deadline, thread->pid);
	count_waiter(hold->hit.cookie, -1);
	thread->holding = false;
	if (sent && is_answered(wait.ticket))
		return true;
	if (sent)
		thread->open_ticket = wait.ticket;
	return false;
}

/* A tracer that is busy or stopped costs a thread one wait, not one for each hit. */
static __always_inline bool tracer_is_behind(struct thread_state *thread)
{
	if (thread->open_ticket && is_answered(thread->open_ticket))
		thread->open_ticket = 0;
	return thread->open_ticket;
}
