/*
 * Holds a thread at a probe until the tracer has placed more probes. The thread spins in BPF, and
 * gets no signal. schema/waiting.h describes the state that it shares with user space.
 */
#pragma once

#include "bpf/common.h"

#define MAX_LOOPS (1 << 23)
/*
 * Yielding takes the mmap lock, which the tracer needs to place each probe. A yield on every poll
 * would starve the tracer.
 */
#define YIELD_INTERVAL_NS 50000
/* Bounds the wait for a ptrace seize, in case the keeper is killed in the middle of one. */
#define MAX_SEIZING_NS 100000000

/*
 * The bounds of the loops for kernels without bpf_loop(). The verifier walks every iteration of a
 * loop, but a global function only once, so the loops are nested through global functions.
 */
#define POLLS_PER_YIELD 128
#define PLAIN_LOOPS 1024

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, WAIT_REPORTS_BYTES);
} wait_reports SEC(".maps");

/* An address in the gap beneath each process's stack, by pid. It is used to yield without BTF. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_THREADS);
	__type(key, __u32);
	__type(value, __u64);
} stack_gaps SEC(".maps");

struct wait {
	struct wait_report report;
	__u64 report_at;
	__u64 deadline;
	__u64 next_yield;
	__u64 yield_address;
	__u32 probe;
	__u32 padding;
};

/* Returns the flags of a wait. If another ticket has taken its slot, it expired long ago. */
static __always_inline __u32 wait_flags(__u32 ticket)
{
	const struct wait_board *board = the_board();
	__u32 state = board ? *(volatile __u32 *)&board->slots[WAIT_SLOT(ticket)] : 0;

	return ticket && WAIT_TICKET(state) == ticket ? state - ticket
						      : WAIT_EXPIRED | WAIT_HANDLED;
}

static __always_inline bool add_flag(__u32 *slot, __u32 state, __u32 flag)
{
	return __sync_val_compare_and_swap(slot, state, state | flag) == state;
}

/* For a thread that goes on without an answer. */
static __always_inline void note_passed(__u64 cookie)
{
	struct wait_board *board = has_keeper ? the_board() : NULL;

	if (!board)
		return;
	board->passed[COOKIE_PROBE(cookie) % PASSED_SLOTS] = true;
	__sync_lock_test_and_set((__u32 *)&board->patch[IOVEC_LENGTH], 0);
}

/* Checks the wait's slot once. Returns whether the thread is to stop spinning. */
__noinline int poll_wait(struct wait *wait)
{
	struct wait_board *board = the_board();

	if (!board || !wait)
		return true;
	__u32 *slot = &board->slots[WAIT_SLOT(wait->report.ticket)];
	__u32 state = *(volatile __u32 *)slot;
	__u64 now = bpf_ktime_get_ns();
	bool blocks_tracer = *(volatile __u8 *)&board->being_linked[wait->probe % MAX_PROBES / 8] >>
				     wait->probe % 8 &
			     1;

	if (WAIT_TICKET(state) != wait->report.ticket)
		return true;
	if (state & WAIT_SEIZING)
		return now > wait->deadline + MAX_SEIZING_NS;
	if (state & (WAIT_ANSWERED | WAIT_EXPIRED | WAIT_PARKED))
		return true;
	if (now > wait->deadline || *(volatile __u32 *)&board->closed ||
	    (blocks_tracer && !(state & (WAIT_PARKABLE | WAIT_VITAL))))
		return add_flag(slot, state, WAIT_EXPIRED);
	if (has_keeper && !(state & WAIT_REPORTED) && (now >= wait->report_at || blocks_tracer) &&
	    add_flag(slot, state, WAIT_REPORTED))
		bpf_ringbuf_output(&wait_reports, &wait->report, sizeof(wait->report),
				   BPF_RB_FORCE_WAKEUP);
	return false;
}

static long poll_and_yield(__u32 index __attribute__((unused)), struct wait *wait)
{
	char byte;

	if (poll_wait(wait))
		return true;
	/* BPF cannot sleep, but this helper gives the CPU up when the scheduler wants it. */
	if (bpf_ktime_get_ns() >= wait->next_yield) {
		bpf_copy_from_user_task(&byte, 1, (void *)wait->yield_address,
					bpf_get_current_task_btf(), 0);
		wait->next_yield = bpf_ktime_get_ns() + YIELD_INTERVAL_NS;
	}
	return false;
}

static long poll_many(__u32 index __attribute__((unused)), struct wait *wait)
{
	return bpf_loop(MAX_LOOPS, poll_and_yield, wait, 0) < MAX_LOOPS;
}

__noinline int plain_poll_and_yield(struct wait *wait)
{
	char byte;

	if (has_btf || !wait)
		return true;
	/*
	 * The read fails, but its page fault lets the scheduler run before it tries to grow the
	 * stack.
	 */
	bpf_copy_from_user(&byte, 1, (void *)wait->yield_address);
#pragma nounroll
	for (int i = 0; i < POLLS_PER_YIELD; i++) {
		if (poll_wait(wait))
			return true;
	}
	return false;
}

__noinline int plain_poll_many(struct wait *wait)
{
#pragma nounroll
	for (int i = 0; !has_btf && i < PLAIN_LOOPS; i++) {
		if (plain_poll_and_yield(wait))
			return true;
	}
	return false;
}

static __always_inline void spin(struct wait *wait, const struct thread_state *thread)
{
	if (has_btf) {
		wait->yield_address = thread->registers[ARCH_PC];
		bpf_loop(MAX_LOOPS, poll_many, wait, 0);
		return;
	}
	const __u64 *gap = bpf_map_lookup_elem(&stack_gaps, &(__u32){ thread->pid });

	wait->yield_address = gap ? *gap : 0;
#pragma nounroll
	for (int i = 0; i < PLAIN_LOOPS; i++) {
		if (plain_poll_many(wait))
			return;
	}
}

/*
 * Sends `hold` to the tracer and waits. A WAIT_SPAWN needs only the keeper, and sends nothing. With
 * WAIT_EXPIRED among `flags` it does not wait. Returns the wait's flags, which tell how it ended.
 */
__noinline int hold_thread(struct thread_state *thread, struct ring_hold *hold, __u32 flags)
{
	struct wait_board *board = the_board();

	if (!board || !thread || !hold)
		return WAIT_EXPIRED;
	__u32 ticket = WAIT_NEW_TICKET(__sync_fetch_and_add(&board->tickets_taken, 1));
	__u64 start = hold->hit.head.time;
	struct wait wait = {
		.report = { ticket, thread->tid },
		.report_at = start + (flags & (WAIT_SPAWN | WAIT_LONG) ? 0 : PARK_AFTER_NS),
		.deadline = start + (flags & WAIT_VITAL ? VITAL_SPIN_NS
				     : has_keeper	? MAX_SPIN_NS
							: ATTACHED_WAIT_NS),
		.probe = thread->is_in_trap ? STUB_TRAP_PROBE : COOKIE_PROBE(hold->hit.cookie),
	};

	board->probes[WAIT_SLOT(ticket)] = COOKIE_PROBE(hold->hit.cookie);
	board->slots[WAIT_SLOT(ticket)] = ticket | flags;
	hold->ticket = ticket;
	if (flags & WAIT_SPAWN) {
		thread->spawn_ticket = ticket;
	} else {
		if (!send_urgent(hold, sizeof(*hold)))
			return WAIT_EXPIRED;
		thread->last_ticket = ticket;
	}
	thread->holding = true;
	spin(&wait, thread);
	thread->holding = false;
	return wait_flags(ticket);
}

/*
 * Whether the tracer has yet to handle the thread's last wait. The thread does not wait again until
 * then, so a busy or stopped tracer costs it one wait, and not one for each hit.
 */
static __always_inline bool tracer_is_behind(const struct thread_state *thread)
{
	return !(wait_flags(thread->last_ticket) & WAIT_HANDLED);
}

/* Whether the keeper watches for the fork or exec that the thread is about to make. */
static __always_inline bool spawn_is_watched(const struct thread_state *thread)
{
	return !(wait_flags(thread->spawn_ticket) & (WAIT_ANSWERED | WAIT_EXPIRED));
}
