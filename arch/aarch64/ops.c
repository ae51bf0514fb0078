#include "arch/aarch64/ops.h"

#include <elf.h>
#include <glib.h>

#include "arch/aarch64/decode.h"
#include "arch/aarch64/registers.h"
#include "arch/common/words.h"

#define BR_X16 0xd61f0200
#define SVC_0 0xd4000001
#define MOV_X8_RT_SIGRETURN 0xd2801168

static void guess_references(const uint8_t *bytes, size_t size, uint64_t address,
			     void (*found)(void *, uint64_t, uint64_t), void *context)
{
	words_guess_references(&arch_aarch64, bytes, size, address, found, context);
}

static uint64_t branch_target(uint32_t word, uint64_t address)
{
	return address + word_signed(word, 0, 26) * WORD_BYTES;
}

static void guess_calls(const uint8_t *bytes, size_t size, uint64_t address,
			void (*found)(void *, uint64_t, uint64_t), void *context)
{
	for (size_t at = -address % WORD_BYTES; at < size; at += WORD_BYTES) {
		uint32_t word = word_at(bytes, size, at);

		if (word_is(word, 0xfc000000, 0x94000000))
			found(context, address + at + WORD_BYTES,
			      branch_target(word, address + at));
	}
}

static uint64_t literal_of(const uint8_t *bytes, size_t size)
{
	size_t offset = (size_t)word_field(word_at(bytes, size, 0), 5, 19) * WORD_BYTES;

	return word_at(bytes, size, offset) | (uint64_t)word_at(bytes, size, offset + WORD_BYTES)
						      << 32;
}

static uint64_t follow_veneer(const uint8_t *bytes, size_t size, uint64_t address, uint64_t from)
{
	uint32_t first = word_at(bytes, size, 0), second = word_at(bytes, size, 4);
	uint32_t third = word_at(bytes, size, 8);
	bool loads_x16 = word_is(first, 0xff00001f, 0x58000010);

	/* adrp x16; add x16, x16, #offset; br x16 */
	if (word_is(first, 0x9f00001f, 0x90000010) && word_is(second, 0xffc003ff, 0x91000210) &&
	    third == BR_X16)
		return (address & ~UINT64_C(0xfff)) + word_field(second, 10, 12) +
		       (word_signed(first, 5, 19) * 4 + word_field(first, 29, 2)) * 4096;
	if (loads_x16 && second == BR_X16)
		return literal_of(bytes, size);
	/* ldr x16, distance; adr x17, .; add x16, x16, x17; br x16 */
	if (loads_x16 && second == 0x10000011 && third == 0x8b110210)
		return address + WORD_BYTES + literal_of(bytes, size);
	/* For the errata of the Cortex-A53, linkers move one instruction out of line. */
	if (word_is(second, 0xfc000000, 0x14000000) && !word_is(first, 0x1c000000, 0x14000000) &&
	    branch_target(second, address + WORD_BYTES) == from + WORD_BYTES &&
	    address + 2 * WORD_BYTES != from + WORD_BYTES)
		return from + WORD_BYTES;
	return 0;
}

static bool is_signal_return(const uint8_t *bytes, size_t size)
{
	return word_at(bytes, size, 0) == MOV_X8_RT_SIGRETURN && word_at(bytes, size, 4) == SVC_0;
}

static const uint8_t dwarf_registers[] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
					   11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					   22, 23, 24, 25, 26, 27, 28, 29, 30, 31 };

const struct arch_ops arch_aarch64 = {
	.name = "AArch64",
	.elf_machine = EM_AARCH64,
	.elf_class = ELFCLASS64,
	.word_bytes = 8,
	.stub_bytes = 16,
	.stack_register = AARCH64_SP,
	.frame_register = AARCH64_FP,
	.link_register = AARCH64_LR,
	.pc_register = AARCH64_PC,
	.dwarf_registers = dwarf_registers,
	.dwarf_register_count = G_N_ELEMENTS(dwarf_registers),
	.dwarf_stack_register = AARCH64_SP,
	.jump_slot_relocation = R_AARCH64_JUMP_SLOT,
	.got_relocation = R_AARCH64_GLOB_DAT,
	.ifunc_relocation = R_AARCH64_IRELATIVE,
	.tls_relocation = R_AARCH64_TLSDESC,
	/* Not measured on this CPU: those of x86-64. */
	.emulated_hit_ns = 3000,
	.stepped_hit_ns = 9000,
	.abi = &abi_aarch64,
	.unwind = &unwind_aarch64,
	.decoder_new = aarch64_decoder_new,
	.decoder_free = aarch64_decoder_free,
	.decode = aarch64_decode,
	.guess_references = guess_references,
	.guess_calls = guess_calls,
	.follow_veneer = follow_veneer,
	.is_signal_return = is_signal_return,
};
