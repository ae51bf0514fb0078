/* How user space describes each uprobe to BPF: its spec, its cookie, and what is planned. */
#pragma once

#include <linux/types.h>

#define REGISTER_NONE 0xff
#define CONDITION_ALWAYS 0xff

/* base + (index << shift) + displacement, or the word stored there. Registers index pt_regs. */
struct operand {
	__u8 base;
	__u8 index;
	__u8 shift;
	__u8 in_memory;
	__s32 displacement;
};

enum probe_flag {
	/* These hold the thread while the tracer places more probes ("grows the plan"). */
	PROBE_HOLD_CALLEE = 1 << 0, /* unless the target is planned to `depth_left` levels */
	PROBE_HOLD_RETURN = 1 << 1, /* unless the return address is planned */
	PROBE_HOLD_EXITS = 1 << 2,  /* unless the target's exits are planned */
	PROBE_HOLD_VALUES = 1 << 3, /* unless this probe reads the target's values */
	PROBE_HOLD_ALWAYS = 1 << 4,
	PROBE_HOLD_VITAL = 1 << 5,  /* held even if the tracer is slow, or it would crash */
	PROBE_WATCH_SPAWN = 1 << 6, /* the keeper is to hold the fork or exec that follows */
	PROBE_MAY_CHANGE = 1 << 7,  /* a wait may change this spec, and so the hit */
	PROBE_READ_TARGET = 1 << 8,
	PROBE_READ_RETURN = 1 << 9,
	PROBE_READ_LONGJMP = 1 << 10, /* the target is the stack pointer in longjmp's argument */
	PROBE_READ_STACK = 1 << 11,
	/* These say what a hit does to the call tree, so that lost calls can be counted. */
	EFFECT_ENTRY = 1 << 12,
	EFFECT_CALL = 1 << 13,
	EFFECT_TAIL = 1 << 14,
	EFFECT_LEAVE = 1 << 15,
};

/*
 * An element of the `probes` array. User space maps that array, so it can change what a probe does
 * without attaching a new link.
 */
struct probe_spec {
	struct operand frame; /* with frame_addend, the canonical frame address */
	struct operand target;
	__s16 frame_addend;
	/* In Go code, two offsets of struct go_layout. The second is 0 except in the scheduler. */
	__u8 goroutine_id;
	__u8 current_goroutine;
	__u16 flags;
	__u16 depth_left;
	__u16 values;	 /* the id of a struct value_set, or 0 */
	__u16 condition; /* under which the jump is taken, or CONDITION_ALWAYS */
	__u32 hits;	 /* counted by BPF, for the governor */
};
_Static_assert(sizeof(struct probe_spec) == 32, "probe spec");

/* The governor's word on whether threads may ask for probes, and wait for them. */
enum growth_pause {
	GROWTH_ALLOWED,
	GROWTH_WITHOUT_WAITS, /* they wait only as under the next, and otherwise just ask */
	GROWTH_FOR_ROOTS,     /* only to see where a function with an entry probe returns */
	GROWTH_PAUSED,
};

/*
 * An attach cookie holds the probe's id, the id of the address space that it was attached for, and
 * the generation of its link.
 */
#define COOKIE(probe, space, generation) \
	((__u64)(probe) | (__u64)(space) << 24 | (__u64)(generation) << 48)
/* BPF does nothing at a probe with this id but time bpf/pace.h. */
#define PROBE_WITHOUT_ROW 0xffffff
#define COOKIE_PROBE(cookie) ((__u32)(cookie)&0xffffff)
#define COOKIE_SPACE(cookie) ((__u32)((cookie) >> 24) & 0xffffff)
#define COOKIE_GENERATION(cookie) ((__u16)((cookie) >> 48))

/*
 * The key for an address that is planned, so that no thread need wait for it. The map's value is
 * the depth of calls that it was planned to.
 */
struct planned_key {
	__u64 address;
	__u32 space;
	__u32 hold; /* PLANNED_HOLD() */
};
_Static_assert(sizeof(struct planned_key) == 16, "planned key");

/*
 * PROBE_HOLD_RETURN and PROBE_HOLD_VALUES are planned for one probe at a time, since each probe has
 * its own exit and its own values. Their keys therefore include the probe's id.
 */
#define PLANNED_HOLD(flag, probe) \
	((flag) | ((flag) & (PROBE_HOLD_RETURN | PROBE_HOLD_VALUES) ? (probe) << 8 : 0))
