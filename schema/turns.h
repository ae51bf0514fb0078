/* How BPF follows the turns of event loops. A turn lasts from the return of a wait to the next. */
#pragma once

#include "schema/ring.h"

/* A turn this long is reported even from a full ring, and is stored by itself in a trace. */
#define LONG_TURN_NS 1000000

#define RING_TURN 96 /* struct ring_turn */

/* The system call in which a loop waits. */
enum loop_kind {
	LOOP_NONE,
	LOOP_EPOLL,
	LOOP_POLL,	  /* or select */
	LOOP_SINGLE_POLL, /* on one descriptor, which is also how libraries wait for a reply */
};

/* The times of a turn. */
struct turn_times {
	__u64 start; /* 0 while the loop waits */
	__u64 blocked_ns;
	__u64 runnable_ns;
};

/* A value of the `loops` map, by the tracer's tid. */
struct loop_state {
	struct turn_times turn;
	__u64 off_cpu_since; /* 0 on a CPU, and outside a turn */
	__u64 stack_pointer; /* at the wait */
	__u64 turns;	     /* that have ended */
	__s32 descriptor;    /* of the epoll instance, or -1 */
	__u8 kind;	     /* enum loop_kind */
	__u8 is_blocked;     /* else it waits for a CPU */
	__u8 padding[2];
};
_Static_assert(sizeof(struct loop_state) == 56, "loop state");

/* Sent as a loop waits. The turn's start is 0 at the first wait that is seen. */
struct ring_turn {
	struct ring_head head; /* its flags are an enum loop_kind */
	struct turn_times turn;
	__s32 descriptor;
	__u32 padding;
};
_Static_assert(sizeof(struct ring_turn) == 48, "ring turn");
