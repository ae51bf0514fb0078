#include "arch/aarch64/ops.h"

#include <glib.h>
#include <string.h>

#define DWARF_X29 29
#define DWARF_X30 30

#define RET 0xd65f03c0
#define PACIASP 0xd503233f
#define AUTIASP 0xd50323bf
#define BTI_C 0xd503245f
#define PUSH_PAIR 0xa9807bfd /* stp x29, x30, [sp, #N]! */
#define PUSH_PAIR_MASK 0xffc07fff
#define PAIR_BYTES 16
#define MOV_FP_SP 0x910003fd
#define ADD_FP_SP_MASK 0xffc003ff /* with any immediate */
#define NOP 0xd503201f
#define BRANCH 0x14000000
#define BRANCH_AND_LINK 0x94000000
#define BRANCH_MASK 0xfc000000
#define BRANCH_TO_REGISTER 0xd61f0000
#define REGISTER_MASK 0xfffffc1f
#define WORD_BYTES 4
/* What a function may do before it sets the frame pointer. */
#define BYTES_BEFORE_SETUP 64

/* mov x29, sp, and the add that follows a pair stored above 16 or 32 bytes of arguments. */
static const struct code_bytes frame_setups[] = { CODE_BYTES("\xfd\x03\x00\x91"),
						  CODE_BYTES("\xfd\x43\x00\x91"),
						  CODE_BYTES("\xfd\x83\x00\x91"),
						  { 0 } };

static int depth_outside_frame(const uint8_t *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof(word));
	if (word == MOV_FP_SP)
		return PAIR_BYTES;
	bool is_bare = word == RET || word == PACIASP || word == AUTIASP || word == BTI_C ||
		       (word & PUSH_PAIR_MASK) == PUSH_PAIR;

	return is_bare ? 0 : -1;
}

static uint32_t word_at(const uint8_t *code, size_t offset)
{
	uint32_t word;

	memcpy(&word, code + offset, sizeof(word));
	return word;
}

/* A call can be the last instruction, if it never returns. */
static bool may_end_function(uint32_t word)
{
	return word == RET || word == NOP || !word || (word & BRANCH_MASK) == BRANCH ||
	       (word & BRANCH_MASK) == BRANCH_AND_LINK ||
	       (word & REGISTER_MASK) == BRANCH_TO_REGISTER;
}

static ptrdiff_t find_prologue(const uint8_t *code, size_t size, size_t offset)
{
	size_t end = MIN(offset + BYTES_BEFORE_SETUP, size) / WORD_BYTES * WORD_BYTES;

	for (; end; end -= WORD_BYTES) {
		size_t start = end - WORD_BYTES;

		if ((word_at(code, start) & ADD_FP_SP_MASK) != MOV_FP_SP)
			continue;
		while (start && end - start < BYTES_BEFORE_SETUP &&
		       !may_end_function(word_at(code, start - WORD_BYTES)))
			start -= WORD_BYTES;
		if (start <= offset)
			return (ptrdiff_t)start;
	}
	return -1;
}

static ptrdiff_t find_call_target(const uint8_t *code, size_t size, size_t offset)
{
	ptrdiff_t last = -1;

	for (size_t call = 0; call + WORD_BYTES <= size; call += WORD_BYTES) {
		uint32_t word = word_at(code, call);
		/* The low 26 bits are a signed count of words. */
		ptrdiff_t target = (ptrdiff_t)call + ((int32_t)(word << 6) >> 4);

		if ((word & BRANCH_MASK) == BRANCH_AND_LINK && target > last &&
		    target <= (ptrdiff_t)offset)
			last = target;
	}
	return last;
}

/* A siginfo_t and the start of a ucontext_t come before x0 to x30, sp and pc. */
#define AT(index) (312 + 8 * (index))
#define EIGHT_FROM(n)                                                                        \
	AT(n), AT((n) + 1), AT((n) + 2), AT((n) + 3), AT((n) + 4), AT((n) + 5), AT((n) + 6), \
		AT((n) + 7)

static const uint16_t signal_offsets[] = { EIGHT_FROM(0), EIGHT_FROM(8), EIGHT_FROM(16),
					   EIGHT_FROM(24), AT(32) };

const struct unwind_ops unwind_aarch64 = {
	.frame_pointer = DWARF_X29,
	.link_register = DWARF_X30,
	.chains_frames = true,
	.signs_return_addresses = true,
	.frame_setups = frame_setups,
	.depth_outside_frame = depth_outside_frame,
	.find_prologue = find_prologue,
	.find_call_target = find_call_target,
	/* mov x8, #SYS_rt_sigreturn; svc #0 */
	.signal_return = CODE_BYTES("\x68\x11\x80\xd2\x01\x00\x00\xd4"),
	.signal_offsets = signal_offsets,
	.signal_register_count = 32,
};
