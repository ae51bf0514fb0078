/*
 * The state that a waiting thread shares with the tracer and with the keeper, which is the parent
 * of a launched command.
 *
 * A thread that needs the tracer takes a numbered ticket, writes it to a slot of the wait board,
 * and spins in BPF until the tracer marks that slot as answered. If that takes long in a launched
 * command, the keeper "parks" the thread: it stops it with ptrace until the answer comes.
 */
#pragma once

#include <linux/types.h>

/* When a wait is reported to the keeper. Most end sooner, and so never involve ptrace. */
#define PARK_AFTER_NS 500000
/* The longest wait in an attached process, which has no keeper. */
#define ATTACHED_WAIT_NS 2000000
/* The longest spin in a launched command. It delays every BPF link that closes on the machine. */
#define MAX_SPIN_NS 800000000
/* The longest spin of a thread that would crash if it went on without an answer. */
#define VITAL_SPIN_NS 60000000000

#define WAIT_SLOTS 16384
/* Room for a report from each slot. */
#define WAIT_REPORTS_BYTES (256 << 10)
#define MAX_PROBES (1 << 20)
#define PASSED_SLOTS (1 << 17)

/* A slot holds a ticket and these flags. All sides change it by compare-and-swap. */
enum wait_flag {
	/* At most one of these two is ever set. */
	WAIT_ANSWERED = 1 << 0,
	WAIT_EXPIRED = 1 << 1, /* the thread went on without an answer */

	WAIT_HANDLED = 1 << 2,	/* the tracer has dealt with it, in time or not */
	WAIT_PARKABLE = 1 << 3, /* the probe's spec is final, so the thread may leave BPF */
	WAIT_REPORTED = 1 << 4, /* BPF has reported it to the keeper */
	/* The keeper is attaching. If the thread left BPF, that could interrupt a system call. */
	WAIT_SEIZING = 1 << 5,
	WAIT_PARKED = 1 << 6,	  /* the thread will stop before its next instruction */
	WAIT_PRIVILEGED = 1 << 7, /* it expired so that an exec could gain privileges */
	WAIT_VITAL = 1 << 8,
	WAIT_SPAWN = 1 << 9, /* the wait is for the fork or exec that follows the hit */
	WAIT_LONG = 1 << 10, /* so the thread is parked at once */
};

#define WAIT_FLAG_BITS 11
/* A ticket has these bits clear, and is never 0. */
#define WAIT_TICKET(state) ((state) >> WAIT_FLAG_BITS << WAIT_FLAG_BITS)
#define WAIT_NEW_TICKET(count) ((__u32)(count) << WAIT_FLAG_BITS | 1U << 31)
#define WAIT_SLOT(ticket) (((ticket) >> WAIT_FLAG_BITS) % WAIT_SLOTS)

enum {
	IOVEC_BASE,
	IOVEC_LENGTH,
	IOVEC_WORDS
};

struct wait_board {
	__u32 tickets_taken;
	__u32 closed;	       /* the tracer answers no more */
	__u32 serving;	       /* the ticket that the tracer works on */
	__u32 progress;	       /* counts the steps of that work */
	__u32 seized_threads;  /* how many the keeper has under ptrace */
	__u32 borrowed_thread; /* the tid that makes system calls for the keeper, or 0 */
	/*
	 * The struct iovec with which the tracer patches code that waiting threads must not run.
	 * Whoever lets one go without an answer clears the length, so that a tracer which was
	 * stopped just before its write does not write later.
	 */
	__u64 patch[IOVEC_WORDS];
	__u32 slots[WAIT_SLOTS];
	__u32 probes[WAIT_SLOTS];  /* at which each slot's thread waits */
	__u8 passed[PASSED_SLOTS]; /* by probe: a thread may have gone on there without an answer */
	/*
	 * A bit for each probe that the tracer is attaching. Before Linux 6.12, that blocks while a
	 * thread waits at the same address.
	 */
	__u8 being_linked[MAX_PROBES / 8];
};

/* BPF sends these two records to the keeper, which tells them apart by their size. */
struct wait_report {
	__u32 ticket;
	__u32 tid;
};

struct signal_report {
	__u64 time;
	__u32 signal;
	__s32 code;
	__u32 sender;
	__u32 padding;
};
