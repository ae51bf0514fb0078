/* The records that BPF puts in the ring. Ids are those of the tracer's pid namespace. */
#pragma once

#include <linux/types.h>

#include "schema/stubs.h"
#include "schema/values.h"

enum ring_kind {
	RING_HIT,	 /* struct ring_hit */
	RING_HOLD,	 /* struct ring_hold */
	RING_LOSS,	 /* struct ring_loss */
	RING_SWITCH_OUT, /* struct ring_head */
	RING_SWITCH_IN,	 /* struct ring_head */
	RING_ADOPT,	 /* struct ring_task: a thread that was already there */
	RING_FORK,	 /* struct ring_task: a thread or a process */
	RING_EXEC,	 /* struct ring_task */
	RING_RENAME,	 /* struct ring_task */
	RING_EXIT,	 /* struct ring_task */
	RING_WAKEUP,	 /* struct ring_wakeup */
	RING_STACK_PAGE, /* struct ring_stack_page */
	RING_STACK_DUMP, /* struct ring_stack_dump, after its pages */
	RING_VALUE,   /* struct ring_value or ring_string, before the hit that has the same time */
	RING_USDT,    /* struct ring_usdt */
	RING_PARK,    /* struct ring_head: the keeper has stopped the thread */
	RING_UNPARK,  /* struct ring_head */
	RING_HANDLER, /* struct ring_handler, after the first RING_ADOPT of a process */
	RING_CAPTURE, /* struct ring_capture, before its hit */
	RING_STUB,    /* struct ring_stub, before a hit or a wait */
	RING_GOROUTINE_LOSS, /* struct ring_head: some thread has dropped a goroutine's hit */
	RING_SIGNAL,   /* struct ring_head with no tid, whose flags are a signal of --signal */
	RING_COUNTERS, /* struct ring_counters */
	RING_WATCH,    /* struct ring_watch */
};

enum ring_flag {
	RING_UNANSWERED = 1 << 0,   /* hit: the thread went on without the new probes */
	RING_WANTS_SWITCH = 1 << 1, /* hold: it only needs to be switched out once */
	RING_WANTS_ROOM = 1 << 2,   /* hold: it only needs its records to be read */

	RING_PREEMPTED = 1 << 2,     /* switch out, stack dump */
	RING_OFF_CPU = 1 << 3,	     /* stack dump */
	RING_GROUP_EXIT = 1 << 4,    /* exit: the whole process is ending */
	RING_SHARES_MEMORY = 1 << 0, /* fork */
	RING_SHARES_TLS = 1 << 1,    /* fork: in that memory, it has its parent's thread pointer */
	RING_WOKEN_BY_INTERRUPT = 1 << 5,
	RING_WOKEN_WHILE_IDLE = 1 << 6, /* by an interrupt on a CPU that ran nothing */
	RING_PARKED = 1 << 7,		/* hit: the wait goes on until RING_UNPARK */
};

struct ring_head {
	__u8 kind;
	__u8 flags;
	__u16 cpu;
	__u32 tid;
	__u64 time;
};
_Static_assert(sizeof(struct ring_head) == 16, "ring head");

struct ring_hit {
	struct ring_head head;
	__u64 cookie;
	__u64 frame; /* the canonical frame address of the function that holds the probe */
	__u64 stack_pointer;
	__u64 target; /* 0 for a jump that is not taken */
	__u64 return_address;
};
_Static_assert(sizeof(struct ring_hit) == 56, "ring hit");

/* A request for more probes. The thread waits until `ticket` is answered, then sends the hit. */
struct ring_hold {
	struct ring_hit hit;
	__u32 ticket;
	__u32 probe_flags; /* the spec's flags when the hit was read */
};
_Static_assert(sizeof(struct ring_hold) == 64, "ring hold");

struct ring_value {
	struct ring_head head;
	struct value_read read;
	__u64 word;
};
_Static_assert(sizeof(struct ring_value) == 32, "ring value");

/* A value whose word points to a string. */
struct ring_string {
	struct ring_value value;
	__s16 length; /* -1 if unreadable; above MAX_STRING_BYTES if the text was cut */
	char text[MAX_STRING_BYTES + 2];
	__u32 padding;
};
_Static_assert(sizeof(struct ring_string) == 136, "ring string");

/* The hits that a thread dropped because the ring was full. The head has the time of the first. */
struct ring_loss {
	struct ring_head head;
	__u64 hits;
	__u64 calls;
	__u64 dead_below; /* frames below this address ended during the loss */
};
_Static_assert(sizeof(struct ring_loss) == 40, "ring loss");

struct ring_task {
	struct ring_head head;
	__u32 pid;
	union {
		__u32 parent_tid;  /* fork */
		__u32 former_tid;  /* exec: the thread that made the call */
		__s32 wait_status; /* exit, with RING_GROUP_EXIT */
	};
	char name[16];
	__u32 ticket; /* fork, exec: the keeper holds the task until this is answered; or 0 */
	__u32 padding;
};
_Static_assert(sizeof(struct ring_task) == 48, "ring task");

/* A signal handler that was installed before the attach. */
struct ring_handler {
	struct ring_head head;
	__u64 address;
};
_Static_assert(sizeof(struct ring_handler) == 24, "ring handler");

/* What reading a hit's stack or JavaScript function cost, which can be many times the trap. */
struct ring_capture {
	struct ring_head head;
	__u32 probe;
	__u32 ns;
};
_Static_assert(sizeof(struct ring_capture) == 24, "ring capture");

/* A thread's stubs have written so much. The head's flags are an enum stub_trap_reason. */
struct ring_stub {
	struct ring_head head;
	__u64 ring; /* as in struct stub_trap */
	__u64 position;
	__u64 thread_pointer;
};
_Static_assert(sizeof(struct ring_stub) == 40, "ring stub");

/* The head names the thread that is woken, and the rest the task that was running. */
struct ring_wakeup {
	struct ring_head head;
	__u32 tid; /* 0 if its id in the tracer's pid namespace is not known */
	__u32 pid;
	char name[16];
};
_Static_assert(sizeof(struct ring_wakeup) == 40, "ring wake-up");

#define STACK_PAGE_BYTES 4096
#define STACK_PAGES 64

struct ring_stack_page {
	struct ring_head head;
	__u64 address;
	__u8 bytes[STACK_PAGE_BYTES];
};

#define MAX_REGISTERS 34

struct ring_stack_dump {
	struct ring_head head;
	__u64 registers[MAX_REGISTERS]; /* as in pt_regs */
};

enum park_stage {
	NOT_PARKED,
	PARK_COMING, /* the thread has left BPF, and is about to enter its ptrace stop */
	PARK_REACHED,
};

/* What BPF keeps for a traced thread. */
struct thread_state {
	struct ring_loss loss;
	/* The frame that its last hit opened. That callee's entry probe may fire next. */
	__u64 called_frame;
	__u64 ring_checked_at; /* when it last checked the ring's fill */
	__u64 sample_due;      /* by its CPU time, where the scheduler's tick takes the samples */
	__u32 tid;
	__u32 pid;
	__u32 last_ticket;  /* it does not wait again until the tracer has handled this ticket */
	__u32 spawn_ticket; /* of the last fork or exec that it asked the keeper to watch */
	__u64 fault_start;  /* of its current page fault, under -k */
	__u32 lost_kernel_calls;
	__u8 is_in_syscall;   /* one that was sent */
	__u8 unsent_syscalls; /* these two counts are added to the totals in batches */
	__u8 timed_faults;
	__u8 goroutine_id_offset; /* as in the spec of its last hit on Go code, or 0 */
	__u8 active;		  /* it has had a hit or a stack dump, so its switches are sent */
	/* It is spinning in hold_thread(). */
	__u8 holding;
	__u8 switched_out;
	__u8 parked;		/* enum park_stage */
	__u8 has_sampled_sleep; /* the tracer has a stack of it off the CPU, and awaits its return
				 */
	__u8 is_in_trap;	/* the current hit comes from a stub */
	__u16 ringless_traps;
	__u64 last_position;  /* stands for the last struct ring_stub */
	__u64 last_goroutine; /* the address of the runtime.g that made its last hit */
	struct stub_trap trap;
	/* The registers of the current hit. The BPF stack has no room for them beside V8's walk. */
	__u64 registers[MAX_REGISTERS];
	__u64 readings_time; /* of the last hit, once its counters and watched values are sent */
};
_Static_assert(sizeof(struct thread_state) == 152 + 8 * MAX_REGISTERS, "thread state");

struct thread_slot {
	struct thread_state thread;
	__u32 kernel_tid;     /* 0 while it is free */
	__u32 has_overflowed; /* a thread that maps to this slot may be in other_threads */
};
