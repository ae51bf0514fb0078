/* What the x86-64 decoder says about single instructions. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include <elf.h>
#include <glib.h>

#include "arch/arch.h"
#include "arch/x86_64/registers.h"

#define START 0x1000

/* Decodes instructions written in hex, and keeps the last. */
static bool decode_all(const char *hex, struct instruction *out)
{
	const struct arch_ops *arch = arch_for_elf(EM_X86_64, ELFCLASS64);
	g_auto(GStrv) words = g_strsplit(hex, " ", -1);
	size_t size = g_strv_length(words);
	g_autofree uint8_t *bytes = g_malloc(size);
	struct decoder *decoder = arch->decoder_new();
	bool decoded = true;

	*out = (struct instruction){ 0 };
	for (size_t i = 0; i < size; i++)
		bytes[i] = g_ascii_strtoull(words[i], NULL, 16);
	for (size_t at = 0; decoded && at < size; at += out->size)
		decoded = arch->decode(decoder, bytes + at, size - at, START + at, out);
	arch->decoder_free(decoder);
	return decoded;
}

static struct instruction decoded(const char *hex)
{
	struct instruction instruction;

	assert_true(decode_all(hex, &instruction));
	return instruction;
}

static void kinds_and_fits(G_GNUC_UNUSED void **state)
{
	static const struct {
		const char *hex;
		enum instruction_kind kind;
		enum probe_fit fit;
	} cases[] = {
		{ "55", INSTRUCTION_PLAIN, FIT_EMULATED },	   /* push %rbp */
		{ "41 57", INSTRUCTION_PLAIN, FIT_EMULATED },	   /* push %r15 */
		{ "48 89 e5", INSTRUCTION_PLAIN, FIT_STEPPED },	   /* mov */
		{ "f3 0f 1e fa", INSTRUCTION_PLAIN, FIT_STEPPED }, /* endbr64 */
		{ "f0 ff 07", INSTRUCTION_PLAIN, FIT_REFUSED },	   /* lock inc */
		{ "c5 f8 77", INSTRUCTION_PLAIN, FIT_REFUSED },	   /* vzeroupper */
		{ "90", INSTRUCTION_PADDING, FIT_EMULATED },
		{ "66 2e 0f 1f 84 00 00 00 00 00", INSTRUCTION_PADDING, FIT_REFUSED },
		{ "0f 05", INSTRUCTION_SLOW, FIT_REFUSED },    /* syscall */
		{ "f3 48 ab", INSTRUCTION_SLOW, FIT_REFUSED }, /* rep stos */
		{ "e8 00 00 00 00", INSTRUCTION_CALL, FIT_EMULATED },
		{ "66 66 48 e8 00 00 00 00", INSTRUCTION_CALL,
		  FIT_REFUSED }, /* of __tls_get_addr */
		{ "ff d0", INSTRUCTION_CALL, FIT_STEPPED },
		{ "64 ff 14 25 10 00 00 00", INSTRUCTION_CALL, FIT_REFUSED }, /* through %fs */
		{ "eb 10", INSTRUCTION_JUMP, FIT_EMULATED },
		{ "3e ff e0", INSTRUCTION_JUMP, FIT_REFUSED }, /* notrack */
		{ "75 10", INSTRUCTION_BRANCH, FIT_EMULATED },
		{ "e3 10", INSTRUCTION_BRANCH, FIT_REFUSED }, /* jrcxz */
		{ "c3", INSTRUCTION_RETURN, FIT_STEPPED },
		{ "f3 c3", INSTRUCTION_RETURN, FIT_STEPPED },
		{ "cc", INSTRUCTION_TRAP, FIT_REFUSED },
		{ "0f 0b", INSTRUCTION_TRAP, FIT_REFUSED },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct instruction instruction = decoded(cases[i].hex);

		if (instruction.kind != cases[i].kind || instruction.fit != cases[i].fit)
			fail_msg("%s: kind %d, fit %d", cases[i].hex, instruction.kind,
				 instruction.fit);
	}
}

static void assert_refused(const char *hex, bool refused, bool does_nothing)
{
	struct instruction instruction = decoded(hex);

	if ((instruction.fit == FIT_REFUSED) != refused || instruction.does_nothing != does_nothing)
		fail_msg("%s: fit %d, does nothing %d", hex, instruction.fit,
			 instruction.does_nothing);
}

static void nops_that_a_kernel_rewrites_are_refused(G_GNUC_UNUSED void **state)
{
	assert_refused("0f 1f 44 00 00", true, true);
	assert_refused("0f 1f 44 00 08", true, true);
	assert_refused("66 0f 1f 40 00", true, true);
	assert_refused("66 66 66 66 90", true, true);
	assert_refused("48 8d 64 24 00", true, true); /* lea 0(%rsp),%rsp */
	assert_refused("48 8d 74 26 00", true, true); /* lea 0(%rsi,%riz),%rsi */
	assert_refused("66 66 0f 1f 84 00 00 00 00 00", true, true);
	assert_refused("e9 00 00 00 00", true, true);
	assert_refused("e9 01 00 00 00", false, false);
	assert_refused("0f 1f 40 00", false, true);
	assert_refused("66 0f 1f 44 00 00", false, true);
	assert_refused("48 8d 64 24 08", false, false);
	assert_refused("48 8d 6c 05 00", false, false); /* lea 0(%rbp,%rax),%rbp */
	assert_refused("89 c0", false, false);		/* it clears the upper half */
}

static void what_a_kernel_emulates_wrongly_is_refused(G_GNUC_UNUSED void **state)
{
	assert_refused("49 90", true, false);	 /* xchg %rax,%r8 */
	assert_refused("41 90", true, false);	 /* xchg %eax,%r8d */
	assert_refused("66 41 90", true, false); /* xchg %ax,%r8w */
	assert_refused("f3 90", true, false);	 /* pause */
	/* After a VEX prefix, these have the opcodes of a NOP, a jump, a branch and a call. */
	assert_refused("c4 e2 69 90 04 08", true, false);
	assert_refused("c5 f9 eb c1", true, false);
	assert_refused("c5 f9 74 c1", true, false);
	assert_refused("c5 f9 e8 c1", true, false);
	assert_refused("66 90", false, true);
	assert_refused("48 90", false, true);
	assert_int_equal(decoded("48 55").fit, FIT_STEPPED); /* only REX.B is emulated on a push */
}

static void direct_targets_and_conditions(G_GNUC_UNUSED void **state)
{
	assert_int_equal(decoded("e8 10 00 00 00").target, START + 5 + 0x10);
	assert_int_equal(decoded("eb fe").target, START);
	assert_int_equal(decoded("eb fe").condition, CONDITION_ALWAYS);
	assert_int_equal(decoded("75 10").condition, 5);
	assert_int_equal(decoded("0f 8e 00 01 00 00").condition, 0xe);
	assert_int_equal(decoded("0f 8e 00 01 00 00").target, START + 6 + 0x100);
}

static void assert_operand(const char *hex, struct operand expected)
{
	struct instruction instruction = decoded(hex);

	assert_true(instruction.indirect);
	assert_memory_equal(&instruction.operand, &expected, sizeof(expected));
}

static void indirect_operands(G_GNUC_UNUSED void **state)
{
	assert_operand("41 ff d3", (struct operand){ X86_64_R11, REGISTER_NONE, 0, false, 0 });
	assert_operand("41 ff d6", (struct operand){ X86_64_R14, REGISTER_NONE, 0, false, 0 });
	assert_operand("ff 50 f8", (struct operand){ X86_64_RAX, REGISTER_NONE, 0, true, -8 });
	assert_operand("42 ff 54 cb 10", (struct operand){ X86_64_RBX, X86_64_R9, 3, true, 16 });
	/* A probe sees the address of the instruction, not of the next one. */
	assert_operand("ff 15 00 01 00 00",
		       (struct operand){ X86_64_RIP, REGISTER_NONE, 0, true, 0x106 });
}

static void switches_are_told_from_tail_calls(G_GNUC_UNUSED void **state)
{
	assert_true(decoded("48 01 d0 ff e0").switch_jump); /* add %rdx, %rax; jmp *%rax */
	assert_true(decoded("3e ff e0").switch_jump);
	assert_false(decoded("48 01 d7 ff e0").switch_jump); /* the sum is an argument */
	assert_false(decoded("48 8b 07 ff e0").switch_jump);
}

static void references(G_GNUC_UNUSED void **state)
{
	assert_int_equal(decoded("48 8d 3d 00 01 00 00").reference, START + 7 + 0x100);
	assert_int_equal(decoded("bf 00 20 40 00").reference, 0x402000);
	/* movq $0x402000, 0x100(%rip) */
	assert_int_equal(decoded("48 c7 05 00 01 00 00 00 20 40 00").reference, 0x402000);
	assert_int_equal(decoded("48 8b 47 08").reference, 0);
}

static void avx512_instructions_have_their_length(G_GNUC_UNUSED void **state)
{
	static const char *const cases[] = {
		"c5 fb 93 c0",			    /* kmovd %k0,%eax */
		"c4 e3 f9 31 d1 20",		    /* kshiftrq $32,%k1,%k2 */
		"62 f3 7d 20 3f 07 00",		    /* vpcmpeqb (%rdi),%ymm16,%k0 */
		"62 f3 75 20 3f 4c 16 01 04",	    /* vpcmpneqb 0x20(%rsi,%rdx),%ymm17,%k1 */
		"62 f1 7d 20 74 87 01 10 00 00",    /* vpcmpeqb 0x1001(%rdi),%ymm16,%k0 */
		"62 f1 7d 20 74 04 c5 00 10 00 00", /* vpcmpeqb 0x1000(,%rax,8),%ymm16,%k0 */
		"62 f1 55 49 72 d5 0a",		    /* vpsrld $10,%zmm5,%zmm5{%k1} */
		"62 72 bd 18 b8 c5",		    /* vfmadd231pd {rn-sae},%zmm5,%zmm8,%zmm8 */
		"62 f5 6c 48 58 d9",		    /* vaddph %zmm1,%zmm2,%zmm3 */
	};
	struct instruction instruction;

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *cut = g_strndup(cases[i], strlen(cases[i]) - strlen(" 00"));

		instruction = decoded(cases[i]);
		assert_int_equal(instruction.size, (strlen(cases[i]) + 1) / 3);
		assert_int_equal(instruction.kind, INSTRUCTION_PLAIN);
		assert_int_equal(instruction.fit, FIT_REFUSED);
		assert_false(decode_all(cut, &instruction));
	}
	/* vpternlogd $0xde,0x100(%rip),%zmm1,%zmm2 */
	assert_int_equal(decoded("62 f3 75 48 25 15 00 01 00 00 de").reference, START + 11 + 0x100);
	/* The bit that EVEX always sets is clear, and then the opcode map does not exist. */
	assert_false(decode_all("62 f3 79 20 3f 07 00", &instruction));
	assert_false(decode_all("c4 e8 f9 31 d1 20", &instruction));
}

static void bytes_that_are_no_instruction(G_GNUC_UNUSED void **state)
{
	struct instruction instruction;

	assert_false(decode_all("06", &instruction));
	assert_false(decode_all("e8 00 00", &instruction));
	assert_null(arch_for_elf(EM_386, ELFCLASS32));
}

static void remembered_instructions_decode_alike(G_GNUC_UNUSED void **state)
{
	const struct arch_ops *arch = arch_for_elf(EM_X86_64, ELFCLASS64);
	struct decoder *remembering = arch->decoder_new();
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	/* Opcodes, prefixes and operand bytes, few enough for their mixtures to repeat. */
	static const uint8_t common[] = { 0xe8, 0xe9, 0xeb, 0x74, 0x0f, 0x84, 0x48,
					  0x8b, 0x8d, 0x05, 0x01, 0xd0, 0xff, 0xe0,
					  0x66, 0xc3, 0x00, 0xb8, 0x45, 0x55, 0xc7 };
	static uint8_t code[1 << 14];
	struct instruction got, expected;

	for (size_t i = 0; i < sizeof(code); i++)
		code[i] = common[g_rand_int_range(random, 0, sizeof(common))];
	for (size_t at = 0; at < sizeof(code); at += got.size) {
		if (!arch->decode(remembering, code + at, sizeof(code) - at, START + at, &got)) {
			got.size = 1;
			continue;
		}
		struct decoder *fresh = arch->decoder_new();

		assert_true(arch->decode(fresh, code + at, got.size, START + at, &expected));
		arch->decoder_free(fresh);
		assert_int_equal(got.address, expected.address);
		assert_int_equal(got.size, expected.size);
		assert_int_equal(got.kind, expected.kind);
		assert_int_equal(got.fit, expected.fit);
		assert_int_equal(got.target, expected.target);
		assert_int_equal(got.reference, expected.reference);
		assert_int_equal(got.condition, expected.condition);
		assert_int_equal(got.operand.displacement, expected.operand.displacement);
		assert_int_equal(got.relative_at, expected.relative_at);
		assert_int_equal(got.may_fault, expected.may_fault);
		assert_int_equal(got.is_movable, expected.is_movable);
		assert_int_equal(got.does_nothing, expected.does_nothing);
	}
	arch->decoder_free(remembering);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(kinds_and_fits),
		cmocka_unit_test(nops_that_a_kernel_rewrites_are_refused),
		cmocka_unit_test(what_a_kernel_emulates_wrongly_is_refused),
		cmocka_unit_test(direct_targets_and_conditions),
		cmocka_unit_test(indirect_operands),
		cmocka_unit_test(switches_are_told_from_tail_calls),
		cmocka_unit_test(references),
		cmocka_unit_test(avx512_instructions_have_their_length),
		cmocka_unit_test(remembered_instructions_decode_alike),
		cmocka_unit_test(bytes_that_are_no_instruction),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
