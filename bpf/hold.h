/* Makes a thread wait, with no signal and no ptrace, until the tracer has placed its probes. */
#pragma once

#include "bpf/common.h"

#define MAX_LOOPS (1 << 23)
/* Yielding takes the mmap lock, which the tracer needs for each probe. Done on every round, it
 * starves the tracer. */
#define YIELD_INTERVAL_NS 50000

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

static __always_inline bool wait_is_over(const struct wait *wait)
{
	return is_answered(wait->ticket) || *(volatile __u32 *)&tracer_gone ||
	       bpf_ktime_get_ns() > wait->deadline;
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
	return wait_is_over(wait);
}

static long poll_many(__u32 index __attribute__((unused)), struct wait *wait)
{
	bpf_loop(MAX_LOOPS, poll_once, wait, 0);
	return wait_is_over(wait);
}

/* Returns whether the tracer answered in time. */
static __always_inline bool hold_thread(struct thread_state *thread, struct ring_hold *hold,
					__u64 patience_ns, __u64 mapped_address)
{
	struct wait wait = { hold->hit.head.time + patience_ns, mapped_address,
			     __sync_fetch_and_add(&last_ticket, 1) + 1, 0 };

	hold->ticket = wait.ticket;
	thread->holding = true;
	bool sent = send_urgent(hold, sizeof(*hold));

	if (sent)
		bpf_loop(MAX_LOOPS, poll_many, &wait, 0);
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
