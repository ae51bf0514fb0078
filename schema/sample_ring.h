/* The records that carry a thread's stack through the ring. They share a head's time and flags. */
#pragma once

#include "schema/ring.h"
#include "schema/runtime_stack.h"

enum sample_ring_kind {
	RING_SAMPLE_PAGE = 64, /* struct ring_sample_page */
	RING_SAMPLE,	       /* struct ring_sample, after its pages */
	RING_SAMPLE_RESUME,    /* struct ring_head: the thread is on a CPU again */
	RING_SAMPLE_WOKEN,     /* struct ring_head: it now only waits for a CPU */
	RING_KERNEL_STACK,     /* struct ring_kernel_stack, before its sample or stack dump */
};

/* The head's flags. */
enum sample_cause {
	CAUSE_CLOCK,
	CAUSE_BLOCKING,
	CAUSE_PREEMPTION,
	CAUSE_CALL, /* the only one that another can interrupt */
};

/* A function may keep saved registers this far below the stack pointer. */
#define RED_ZONE_BYTES 128
#define SAMPLE_CODE_BYTES 4

/* Pages come by rising address. One that is not in memory is left out. */
struct ring_sample_page {
	struct ring_head head;
	__u64 address;
	__u32 size;
	__u32 padding;
	__u8 bytes[STACK_PAGE_BYTES];
};
_Static_assert(sizeof(struct ring_sample_page) == 32 + STACK_PAGE_BYTES, "ring sample page");

#define MAX_KERNEL_FRAMES 127

/* The head's flags of a kernel stack. They say which frames come before the thread's own. */
enum kernel_stack_origin {
	STACK_OF_CLOCK,	  /* none */
	STACK_OF_TICK,	  /* those of the timer's interrupt */
	STACK_OF_SWITCH,  /* those of the tracepoint and the scheduler */
	STACK_OF_SLEEPER, /* perhaps the scheduler's */
};

struct ring_kernel_stack {
	struct ring_head head;
	__u64 count;
	__u64 addresses[MAX_KERNEL_FRAMES]; /* innermost first */
};

/* It ends after the last frame of `runtime`. */
struct ring_sample {
	struct ring_head head;
	__u64 registers[MAX_REGISTERS]; /* in user mode, as in pt_regs */
	__u64 period_ns;		/* of the clock that fired */
	__u64 turn_start;		/* 0 unless the thread is in a turn of an event loop */
	/* While a thread steps a probed instruction, it runs a copy of it. Else both are 0. */
	__u64 stepped_original;
	__u64 stepped_copy;
	__u8 code[SAMPLE_CODE_BYTES]; /* at the pc */
	__u8 in_kernel;
	__u8 after_breakpoint; /* the byte before the pc is a one-byte breakpoint */
	__u8 padding[2];
	struct runtime_stack runtime;
};
_Static_assert(sizeof(struct ring_sample) == 56 + 8 * MAX_REGISTERS + sizeof(struct runtime_stack),
	       "ring sample");
