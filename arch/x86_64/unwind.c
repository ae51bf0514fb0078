#include "arch/x86_64/ops.h"

#include <string.h>

#define DWARF_RBP 6
#define PUSH_RBP 0x55
#define RET 0xc3
#define RET_AND_POP 0xc2
#define ENDBR64 "\xf3\x0f\x1e\xfa"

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
	/* mov $SYS_rt_sigreturn,%rax; syscall */
	.signal_return = CODE_BYTES("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"),
	.signal_offsets = signal_offsets,
	.signal_register_count = 16,
};
