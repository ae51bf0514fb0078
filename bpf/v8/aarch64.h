/* The prologues and epilogues that V8 generates for AArch64, as seen from BPF. */
#pragma once

#include "bpf/v8/leaf.h"

#define ARCH_V8_ENTRY_TO_EXIT (-24)

#define V8_PUSH_FRAME 0xa9bf7bfd  /* stp x29, x30, [sp, #-16]! */
#define V8_POP_FRAME 0xa8c17bfd	  /* ldp x29, x30, [sp], #16 */
#define V8_DROP_BY_X16 0x8b306fff /* add sp, sp, x16, lsl #3 */
#define V8_RETURN 0xd65f03c0

/* The buffer holds this many instructions before the pc, and more after it. */
#define V8_BEFORE 8
#define V8_AFTER 16

static __always_inline __u32 v8_instruction(const struct v8_capture *c, __u64 index)
{
	return c->buffer.instructions[index & 0x3f];
}

/* stp x1, x27, [sp...], which stores the function and its context */
static __always_inline bool v8_stores_function(__u32 instruction)
{
	return (instruction & 0xfe407fff) == 0xa8006fe1;
}

/* A call leaves the function in x1 and the start of its code in x2. */
static __always_inline void v8_near_prologue(struct v8_capture *c, const __u64 *registers,
					     __u64 push, struct v8_leaf *leaf)
{
	/* Baseline code loads a size and a literal, and calls a builtin, directly or not. */
	bool baseline = v8_instruction(c, push + 2) >> 23 == 0x1a5 &&
			v8_instruction(c, push + 3) >> 24 == 0x58;
	bool optimised = v8_stores_function(v8_instruction(c, push + 2)) ||
			 v8_stores_function(v8_instruction(c, push + 3));
	__u64 last = push + 3;

	if (baseline)
		last += v8_instruction(c, push + 4) >> 26 == 0x25 ? 1 : 2;
	if (last < V8_BEFORE ||
	    (push > V8_BEFORE && registers[AARCH64_PC] - registers[AARCH64_X0 + 2] >= 4 * V8_AFTER))
		return;
	/* The stack pointer may be lowered before the slots are written. */
	leaf->is_unbuilt = push + 2 <= V8_BEFORE;
	if (baseline || optimised)
		leaf->function = registers[AARCH64_X0 + 1];
}

/* Between the pop and the return, the arguments are counted and dropped. */
static __always_inline void v8_in_epilogue(struct v8_capture *c, const __u64 *registers, __u64 pop,
					   struct v8_leaf *leaf)
{
	__u32 previous = v8_instruction(c, V8_BEFORE - 1);
	__u64 frame = registers[AARCH64_SP] - 16;

	if (pop == V8_BEFORE)
		leaf->dead_frame = registers[AARCH64_FP];
	else if (v8_instruction(c, V8_BEFORE) != V8_RETURN || previous == V8_POP_FRAME)
		leaf->dead_frame = frame;
	else if (previous == V8_DROP_BY_X16)
		leaf->dead_frame = frame - registers[AARCH64_X0 + 16] * 8;
	else
		leaf->is_lost = true;
}

/* b, br or ret: what follows is reached from elsewhere. */
static __always_inline bool v8_ends_block(__u32 instruction)
{
	return instruction >> 26 == 0x05 || (instruction & 0xffbffc1f) == 0xd61f0000;
}

static __always_inline void arch_v8_leaf(struct v8_capture *c, const __u64 *registers,
					 struct v8_leaf *leaf)
{
	__u64 i;

	if (!v8_read(c, c->buffer.bytes, 4 * (V8_BEFORE + V8_AFTER),
		     registers[AARCH64_PC] - 4 * V8_BEFORE))
		return;
	for (i = V8_BEFORE; i > 0; i--) {
		__u32 instruction = v8_instruction(c, i);

		if (instruction == V8_POP_FRAME || instruction == V8_PUSH_FRAME ||
		    (i < V8_BEFORE && v8_ends_block(instruction)))
			break;
	}
	if (v8_instruction(c, i) == V8_POP_FRAME) {
		v8_in_epilogue(c, registers, i, leaf);
		return;
	}
	if (v8_instruction(c, i) != V8_PUSH_FRAME) {
		for (i = V8_BEFORE; i < V8_BEFORE + V8_AFTER - 5; i++) {
			if (v8_instruction(c, i) == V8_PUSH_FRAME)
				break;
		}
	}
	if (v8_instruction(c, i) == V8_PUSH_FRAME)
		v8_near_prologue(c, registers, i, leaf);
}
