#include "arch/arm/ops.h"

#include <elf.h>
#include <glib.h>

#include "arch/arm/decode.h"
#include "arch/arm/registers.h"
#include "arch/common/words.h"

#define HALFWORD_BYTES 2
#define THUMB_PC_AHEAD 4
#define SYSCALL_SIGRETURN 119
#define SYSCALL_RT_SIGRETURN 173

/* Thumb code reaches ARM code by blx, or by adding the pc to a literal. */
static void guess_in_thumb(const uint8_t *bytes, size_t size, uint64_t address,
			   void (*found)(void *, uint64_t, uint64_t), void *context)
{
	uint32_t literals[8] = { 0 };

	for (size_t at = address % HALFWORD_BYTES; at < size; at += HALFWORD_BYTES) {
		uint32_t word = word_at(bytes, size, at), pc = address + at + THUMB_PC_AHEAD;
		uint32_t aligned_pc = pc & -WORD_BYTES, sign = word_field(word, 10, 1);

		if (word_is(word, 0xd001f800, 0xc000f000)) {
			uint32_t words = sign << 22 | !(word_field(word, 29, 1) ^ sign) << 21 |
					 !(word_field(word, 27, 1) ^ sign) << 20 |
					 word_field(word, 0, 10) << 10 | word_field(word, 17, 10);

			found(context, address + at,
			      aligned_pc + word_signed(words, 0, 23) * WORD_BYTES);
		} else if (word_is(word, 0xf800, 0x4800)) {
			literals[word_field(word, 8, 3)] = word_at(
				bytes, size,
				aligned_pc - address + (size_t)word_field(word, 0, 8) * WORD_BYTES);
		} else if (word_is(word, 0xfff8, 0x4478)) {
			found(context, address + at, pc + literals[word_field(word, 0, 3)]);
		}
	}
}

static void guess_references(const uint8_t *bytes, size_t size, uint64_t address,
			     void (*found)(void *, uint64_t, uint64_t), void *context)
{
	words_guess_references(&arch_arm, bytes, size, address, found, context);
	guess_in_thumb(bytes, size, address, found, context);
}

static void guess_calls(const uint8_t *bytes, size_t size, uint64_t address,
			void (*found)(void *, uint64_t, uint64_t), void *context)
{
	for (size_t at = -address % WORD_BYTES; at < size; at += WORD_BYTES) {
		uint32_t word = word_at(bytes, size, at);
		uint64_t next = address + at + WORD_BYTES;

		if (word_is(word, 0x0f000000, 0x0b000000))
			found(context, next, next + (word_signed(word, 0, 24) + 1) * WORD_BYTES);
	}
}

/* A plain jump cannot change to Thumb, so even a short one may go through these. */
static uint64_t follow_veneer(const uint8_t *bytes, size_t size, uint64_t address,
			      G_GNUC_UNUSED uint64_t from)
{
	uint32_t first = word_at(bytes, size, 0), second = word_at(bytes, size, 4);
	uint32_t third = word_at(bytes, size, 8), target = 0;

	if (first == 0xe51ff004) /* ldr pc, [pc, #-4] */
		target = second;
	else if (first == 0xe59fc000 && second == 0xe12fff1c) /* ldr ip, [pc]; bx ip */
		target = third;
	else if (first == 0xe59fc000 && second == 0xe08ff00c) /* ldr ip, [pc]; add pc, pc, ip */
		target = address + 12 + third;
	else if (first == 0xe59fc004 && (second == 0xe08fc00c || second == 0xe08cc00f) &&
		 third == 0xe12fff1c) /* ldr ip, [pc, #4]; add ip, pc, ip; bx ip */
		target = address + 12 + word_at(bytes, size, 12);
	return target & ~1U;
}

/* mov r7, #number; svc 0, in ARM code or in either Thumb encoding */
static bool makes_system_call(const uint8_t *bytes, size_t size, uint32_t number)
{
	uint32_t first = word_at(bytes, size, 0), second = word_at(bytes, size, 4);

	return (first == (0xe3a07000 | number) && second == 0xef000000) ||
	       (first == (0x0700f04f | number << 16) && (second & UINT16_MAX) == 0xdf00) ||
	       first == (0xdf002700 | number);
}

static bool is_signal_return(const uint8_t *bytes, size_t size)
{
	return makes_system_call(bytes, size, SYSCALL_SIGRETURN) ||
	       makes_system_call(bytes, size, SYSCALL_RT_SIGRETURN);
}

static const uint8_t dwarf_registers[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

const struct arch_ops arch_arm = {
	.name = "32-bit Arm",
	.elf_machine = EM_ARM,
	.elf_class = ELFCLASS32,
	.word_bytes = 4,
	.stub_bytes = 12,
	.stack_register = ARM_SP,
	.frame_register = ARM_FP,
	.link_register = ARM_LR,
	.pc_register = ARM_PC,
	.dwarf_registers = dwarf_registers,
	.dwarf_register_count = G_N_ELEMENTS(dwarf_registers),
	.dwarf_stack_register = ARM_SP,
	.has_thumb = true,
	.jump_slot_relocation = R_ARM_JUMP_SLOT,
	.got_relocation = R_ARM_GLOB_DAT,
	.ifunc_relocation = R_ARM_IRELATIVE,
	/* Not measured on this CPU: those of x86-64. */
	.emulated_hit_ns = 3000,
	.stepped_hit_ns = 9000,
	.abi = &abi_arm,
	.unwind = &unwind_arm,
	.decoder_new = arm_decoder_new,
	.decoder_free = arm_decoder_free,
	.decode = arm_decode,
	.guess_references = guess_references,
	.guess_calls = guess_calls,
	.follow_veneer = follow_veneer,
	.is_signal_return = is_signal_return,
};
