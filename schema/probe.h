/* What user space tells the BPF programs. */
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
	/* The thread waits for the plan to grow... */
	PROBE_HOLD_CALLEE = 1 << 0, /* unless the target is known to `depth_left` levels */
	PROBE_HOLD_RETURN = 1 << 1, /* unless the return address is known */
	PROBE_HOLD_EXITS = 1 << 2,  /* unless the target's ways out are known */
	PROBE_HOLD_VALUES = 1 << 3, /* unless this probe reads the target's values */
	PROBE_HOLD_ALWAYS = 1 << 4,
	PROBE_HOLD_VITAL = 1 << 5,  /* ...and going on too early would harm it */
	PROBE_WATCH_SPAWN = 1 << 6, /* the keeper is to hold the fork or exec that follows */
	PROBE_MAY_CHANGE = 1 << 7,  /* growth can change what this very hit has to read */
	PROBE_READ_TARGET = 1 << 8,
	PROBE_READ_RETURN = 1 << 9,
	PROBE_READ_LONGJMP = 1 << 10, /* the target is the stack pointer in longjmp's argument */
	PROBE_READ_STACK = 1 << 11,
	/* What a hit does to the call tree, to account for one that is lost */
	EFFECT_ENTRY = 1 << 12,
	EFFECT_CALL = 1 << 13,
	EFFECT_TAIL = 1 << 14,
	EFFECT_LEAVE = 1 << 15,
};

/* One row of a table that both sides map, so a probe can gain a role without a new link. */
struct probe_spec {
	struct operand frame; /* with frame_addend, the canonical frame address */
	struct operand target;
	__s32 frame_addend;
	__u16 flags;
	__u16 depth_left;
	__u16 values;	 /* the id of a struct value_set, or 0 */
	__u16 condition; /* under which a jump is taken */
	__u32 hits;	 /* counted by BPF, for the governor */
};
_Static_assert(sizeof(struct probe_spec) == 32, "probe spec");

/* A cookie names the probe, the address space it was attached for, and its link's generation. */
#define COOKIE(probe, space, generation) \
	((__u64)(probe) | (__u64)(space) << 24 | (__u64)(generation) << 48)
#define COOKIE_PROBE(cookie) ((__u32)(cookie)&0xffffff)
#define COOKIE_SPACE(cookie) ((__u32)((cookie) >> 24) & 0xffffff)
#define COOKIE_GENERATION(cookie) ((__u16)((cookie) >> 48))

/* An address that needs no more waiting. The value is the reach it was planned for. */
struct known_key {
	__u64 address;
	__u32 space;
	__u32 hold; /* KNOWN_HOLD() */
};
_Static_assert(sizeof(struct known_key) == 16, "known key");

/* These are known for one probe at a time: each has its own way out, and its own values. */
#define KNOWN_HOLD(flag, probe) \
	((flag) | ((flag) & (PROBE_HOLD_RETURN | PROBE_HOLD_VALUES) ? (probe) << 8 : 0))
