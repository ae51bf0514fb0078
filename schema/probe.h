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
	PROBE_READ_TARGET = 1 << 0,
	PROBE_READ_RETURN = 1 << 1,
	PROBE_READ_LONGJMP = 1 << 2, /* the target is the stack pointer in longjmp's argument */
	/* The thread waits for the plan to grow... */
	PROBE_HOLD_CALLEE = 1 << 3, /* unless the target is known to `reach` levels */
	PROBE_HOLD_RETURN = 1 << 4, /* unless the return address is known */
	PROBE_HOLD_EXITS = 1 << 5,  /* unless the target's ways out are known */
	PROBE_HOLD_ALWAYS = 1 << 6,
	PROBE_HOLD_LONG = 1 << 7, /* ...and going on too early would harm it */
};

/* What a hit does to the call tree, to account for one that is lost. */
enum probe_effect {
	EFFECT_ENTRY = 1 << 0,
	EFFECT_CALL = 1 << 1,
	EFFECT_TAIL = 1 << 2,
	EFFECT_LEAVE = 1 << 3,
};

/* One row of a table that both sides map, so a probe can gain a role without a new link. */
struct probe_spec {
	struct operand frame; /* with frame_addend, the canonical frame address */
	struct operand target;
	__s32 frame_addend;
	__u8 flags;
	__u8 condition; /* under which a jump is taken */
	__u16 reach;
	__u32 effects;
	__u32 hits; /* counted by BPF, for the governor */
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

/* A return address is known for one probe at a time, since each has its own way out to fall back
 * on. */
#define KNOWN_HOLD(flag, probe) ((flag) | ((flag) == PROBE_HOLD_RETURN ? (probe) << 8 : 0))

#define ANSWER_SLOTS 4096
