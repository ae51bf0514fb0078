/* BPF's side of the stubs: their trap, and the order of their records among the others. */
#pragma once

#include "bpf/common.h"
#include "bpf/hold.h"

/* A thread that has no ring asks again after so many traps. */
#define TRAPS_PER_REQUEST 256

/* Says how much of the thread's ring comes before its next record. */
static __always_inline void send_position(struct thread_state *thread, __u8 reason)
{
	struct ring_stub record = { .ring = thread->trap.ring,
				    .thread_pointer = thread->trap.thread_pointer };

	if (record.ring)
		bpf_probe_read_user(&record.position, sizeof(record.position), (void *)record.ring);
	if (reason == TRAP_FOR_HIT && record.ring + record.position == thread->last_position)
		return;
	thread->last_position = record.ring + record.position;
	record.head = make_head(RING_STUB, thread);
	record.head.flags = reason;
	if (reason == TRAP_FOR_HIT)
		send_bulk(&record, sizeof(record));
	else
		send_urgent(&record, sizeof(record));
}

/* Holds the thread until the tracer has read all that it has written so far. */
static __always_inline void wait_for_room(struct thread_state *thread, __u64 cookie, __u32 kind)
{
	struct ring_hold hold = { .hit = { make_head(RING_HOLD, thread), .cookie = cookie } };

	hold.hit.head.flags = RING_WANTS_ROOM;
	if (!tracer_is_behind(thread) && (hold_thread(thread, &hold, kind) & WAIT_PARKED))
		thread->parked = PARK_COMING;
}

/* Reads what the stub runtime has left at `address`. Returns whether that is a hit. */
__noinline int take_trap(struct thread_state *thread, __u64 address, __u64 cookie)
{
	if (!has_stubs || !thread)
		return false;
	__u64 last_pointer = thread->trap.thread_pointer;

	if (bpf_probe_read_user(&thread->trap,
				sizeof(thread->trap) + ARCH_REGISTER_COUNT * sizeof(__u64),
				(void *)address))
		return false;
	__u8 reason = thread->trap.reason;

	if (reason == TRAP_FOR_RING && thread->ringless_traps++ % TRAPS_PER_REQUEST &&
	    thread->trap.thread_pointer == last_pointer)
		reason = TRAP_FOR_HIT;
	/* The hold wakes the tracer, and a stopped tracer needs no second reminder. */
	send_position(thread, reason == TRAP_FOR_ROOM ? TRAP_FOR_HIT : reason);
	if (reason != TRAP_FOR_ROOM)
		return true;
	thread->parked = NOT_PARKED;
	wait_for_room(thread, cookie, WAIT_PARKABLE | WAIT_LONG);
	return false;
}

/* The tracer may be busy with the stubs' rings, so BPF's own ring slows the thread too. */
__noinline int prepare_hit_among_stubs(struct thread_state *thread, __u64 cookie)
{
	if (!has_stubs || !thread)
		return 0;
	if (thread->trap.ring && !thread->is_in_trap)
		send_position(thread, TRAP_FOR_HIT);
	if (bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > ring_limit / 2)
		wait_for_room(thread, cookie, 0);
	return 0;
}
