/* The prologues and epilogues that V8 generates for x86-64, as seen from BPF. */
#pragma once

#include "bpf/v8/leaf.h"

#define ARCH_V8_ENTRY_TO_EXIT (-64)

#define V8_CODE_WINDOW 64
/* Instructions, as little-endian numbers. */
#define V8_OPEN_FRAME 0x5756e5894855ULL /* push rbp; mov rbp, rsp; push rsi; push rdi */
#define V8_CLOSE_FRAME 0x5de58b48	/* mov rsp, rbp; pop rbp */

static __always_inline __u64 v8_code_at(const struct v8_capture *c, __u64 offset, unsigned size)
{
	return *(const __u64 *)&c->buffer.bytes[offset & 0xff] & ~0ULL >> (64 - 8 * size);
}

/* A call leaves the function in rdi and the start of its code in rcx. */
static __always_inline bool v8_in_prologue(struct v8_capture *c, __u64 start, __u64 offset)
{
	if (offset >= V8_CODE_WINDOW || !v8_read(c, c->buffer.bytes, V8_CODE_WINDOW + 8, start))
		return false;
	/* Baseline code sets ebx and r12 and calls a builtin, directly or through r10. */
	if (v8_code_at(c, 0, 1) == 0xbb && v8_code_at(c, 5, 2) == 0xbc49)
		return offset <= (v8_code_at(c, 15, 2) == 0xba49 ? 25 : 15);
	/* Optimised code may first load rbx from its header, to see if it is still valid. */
	if (v8_code_at(c, 0, 3) != 0x598b48)
		return v8_code_at(c, 0, 6) == V8_OPEN_FRAME && offset < 6;
	for (__u64 i = 0; i < V8_CODE_WINDOW; i++) {
		if (v8_code_at(c, i, 6) == V8_OPEN_FRAME)
			return offset < i + 6;
	}
	return false;
}

/*
 * After the frame is closed, the arguments are dropped:
 *	cmp COUNT, n; jg 1f; ret n; 1: pop r; lea rsp, [rsp + COUNT * 8]; push r; ret
 * The buffer holds the pc at `pc`, and `end` is just after the closing.
 */
static __always_inline void v8_in_epilogue(struct v8_capture *c, const __u64 *registers, __u64 end,
					   __u64 pc, struct v8_leaf *leaf)
{
	__u64 compare = v8_code_at(c, end, 3), frame = registers[X86_64_RSP] - 8;
	__u64 pop = end + 4 + (v8_code_at(c, end + 4, 1) == 0x0f ? 6 : 2) + 3;

	if (pc == end) {
		leaf->dead_frame = frame;
	} else if ((compare & 0xf8fffe) == 0xf88348 && pc <= pop + 8) {
		if (pc <= pop)
			leaf->dead_frame = frame;
		else if (pc == pop + 2)
			leaf->dead_frame = frame - 8;
		else if (compare == 0xf98348)
			leaf->dead_frame = frame - registers[X86_64_RCX] * 8 - (pop + 8 - pc) * 4;
		else
			leaf->is_lost = true;
	}
}

static __always_inline void arch_v8_leaf(struct v8_capture *c, const __u64 *registers,
					 struct v8_leaf *leaf)
{
	const __u64 pc = registers[X86_64_RIP], start = registers[X86_64_RCX], back = 26;
	__u64 end = 0;

	if (v8_in_prologue(c, start, pc - start)) {
		leaf->function = registers[X86_64_RDI];
		return;
	}
	if (!v8_read(c, c->buffer.bytes, back + 16, pc - back))
		return;
	if (v8_code_at(c, back - 3, 4) == V8_CLOSE_FRAME) {
		leaf->dead_frame = registers[X86_64_RBP];
		return;
	}
	for (__u64 i = back; i >= 4 && !end; i--) {
		if (v8_code_at(c, i - 4, 4) == V8_CLOSE_FRAME)
			end = i;
	}
	if (end)
		v8_in_epilogue(c, registers, end, back, leaf);
}
