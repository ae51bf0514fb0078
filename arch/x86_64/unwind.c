#include "arch/x86_64/ops.h"

#include <glib.h>
#include <string.h>

#define DWARF_RBP 6
#define PUSH_RBP 0x55
#define INT3 0xcc
#define CALL 0xe8
#define CALL_BYTES 5
#define RET 0xc3
#define RET_AND_POP 0xc2
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define SETUP_BYTES 3
/* GCC schedules other instructions between the push and the move. */
#define PUSH_TO_SETUP_BYTES 24
#define FUNCTION_ALIGNMENT 16
/* What a function may do before its push, as when it can return early. */
#define START_TO_PUSH_BYTES 64

/* The two encodings of mov %rsp,%rbp. */
static const struct code_bytes frame_setups[] = { CODE_BYTES("\x48\x89\xe5"),
						  CODE_BYTES("\x48\x8b\xec"),
						  { 0 } };

static int depth_outside_frame(const uint8_t *code)
{
	for (const struct code_bytes *setup = frame_setups; setup->size; setup++) {
		if (memcmp(code, setup->bytes, setup->size) == 0)
			return sizeof(uint64_t);
	}
	bool is_bare = *code == PUSH_RBP || *code == RET || *code == RET_AND_POP ||
		       memcmp(code, ENDBR64, strlen(ENDBR64)) == 0;

	return is_bare ? 0 : -1;
}

static bool sets_up_frame(const uint8_t *code)
{
	return memcmp(code, frame_setups[0].bytes, SETUP_BYTES) == 0 ||
	       memcmp(code, frame_setups[1].bytes, SETUP_BYTES) == 0;
}

/* Clang pads with int3 between functions, and never within one. A single int3 may be an operand. */
static bool follows_padding(const uint8_t *code, size_t offset)
{
	return offset && offset % FUNCTION_ALIGNMENT == 0 && code[offset - 1] == INT3 &&
	       code[offset - 2] == INT3 && code[offset] != INT3;
}

static size_t start_before_push(const uint8_t *code, size_t push)
{
	for (size_t back = push % FUNCTION_ALIGNMENT;
	     back % FUNCTION_ALIGNMENT && back <= MIN(push, START_TO_PUSH_BYTES);
	     back += FUNCTION_ALIGNMENT) {
		if (follows_padding(code, push - back))
			return push - back;
	}
	return push;
}

/* A push is one common byte, so away from the move it counts only where a function would start. */
static ptrdiff_t start_of_prologue(const uint8_t *code, size_t setup)
{
	size_t mark = strlen(ENDBR64);

	for (size_t push = setup; push-- > 0 && setup - push <= PUSH_TO_SETUP_BYTES;) {
		if (code[push] != PUSH_RBP)
			continue;
		if (push >= mark && memcmp(code + push - mark, ENDBR64, mark) == 0)
			return (ptrdiff_t)(push - mark);
		if (push + 1 == setup || push % FUNCTION_ALIGNMENT == 0)
			return (ptrdiff_t)start_before_push(code, push);
	}
	return -1;
}

static ptrdiff_t find_prologue(const uint8_t *code, size_t size, size_t offset)
{
	size_t end = MIN(offset + strlen(ENDBR64) + PUSH_TO_SETUP_BYTES + SETUP_BYTES, size);

	for (; end >= SETUP_BYTES; end--) {
		ptrdiff_t start = sets_up_frame(code + end - SETUP_BYTES)
					  ? start_of_prologue(code, end - SETUP_BYTES)
					  : -1;

		if (start >= 0 && (size_t)start <= offset)
			return start;
		if (end - SETUP_BYTES <= offset && follows_padding(code, end - SETUP_BYTES))
			return (ptrdiff_t)(end - SETUP_BYTES);
	}
	return -1;
}

static ptrdiff_t find_call_target(const uint8_t *code, size_t size, size_t offset)
{
	ptrdiff_t last = -1;

	for (const uint8_t *call = code;
	     (call = memchr(call, CALL, code + size - call)) && call + CALL_BYTES <= code + size;
	     call++) {
		int32_t distance;

		memcpy(&distance, call + 1, sizeof(distance));
		int64_t target = (int64_t)(call + CALL_BYTES - code) + distance;

		/* A distance of 0 is more often the operand of another instruction. */
		if (distance && target > last && target <= (int64_t)offset)
			last = (ptrdiff_t)target;
	}
	return last;
}

/* In a ucontext_t: rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip. */
static const uint16_t signal_offsets[] = { 144, 136, 152, 128, 112, 104, 120, 160, 40,
					   48,	56,  64,  72,  80,  88,	 96,  168 };

const struct unwind_ops unwind_x86_64 = {
	.frame_pointer = DWARF_RBP,
	.link_register = NO_LINK_REGISTER,
	.chains_frames = true,
	.pair_tops_frame = true,
	.frame_setups = frame_setups,
	.depth_outside_frame = depth_outside_frame,
	.find_prologue = find_prologue,
	.find_call_target = find_call_target,
	/* mov $SYS_rt_sigreturn,%rax; syscall */
	.signal_return = CODE_BYTES("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"),
	.signal_offsets = signal_offsets,
	.signal_register_count = 16,
};
