/* What the decoders of AArch64 and 32-bit Arm say about instructions. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <glib.h>

#include "arch/aarch64/ops.h"
#include "arch/aarch64/registers.h"
#include "arch/arm/ops.h"

#define START 0x10000
#define MAX_WORDS 8

static size_t read_words(const char *hex, uint32_t *words)
{
	g_auto(GStrv) texts = g_strsplit(hex, " ", MAX_WORDS);
	size_t count = 0;

	for (; texts[count]; count++)
		words[count] = g_ascii_strtoull(texts[count], NULL, 16);
	return count;
}

/* Decodes words written in hex, up to the one at `index`. */
static struct instruction decoded(const struct arch_ops *arch, const char *hex, size_t index)
{
	uint32_t words[MAX_WORDS];
	size_t count = read_words(hex, words);
	struct decoder *decoder = arch->decoder_new();
	struct instruction instruction;

	for (size_t i = 0; i <= index; i++)
		assert_true(arch->decode(decoder, (uint8_t *)&words[i],
					 (count - i) * sizeof(*words), START + i * sizeof(*words),
					 &instruction));
	arch->decoder_free(decoder);
	return instruction;
}

struct expectation {
	const char *hex;
	enum instruction_kind kind;
	enum probe_fit fit;
	enum stack_effect effect;
	int amount;
};

static void expect_all(const struct arch_ops *arch, const struct expectation *cases, size_t count)
{
	for (const struct expectation *c = cases; c < cases + count; c++) {
		struct instruction got = decoded(arch, c->hex, 0);

		if (got.kind != c->kind || got.fit != c->fit || got.stack_effect != c->effect ||
		    got.stack_amount != c->amount)
			fail_msg("%s: kind %d, fit %d, effect %d by %d", c->hex, got.kind, got.fit,
				 got.stack_effect, got.stack_amount);
	}
}

static void aarch64_kinds_fits_and_stack_effects(G_GNUC_UNUSED void **state)
{
	static const struct expectation cases[] = {
		{ "d503245f", INSTRUCTION_PLAIN, FIT_STEPPED, STACK_KEPT, 0 },	    /* bti c */
		{ "d503233f", INSTRUCTION_PLAIN, FIT_STEPPED, STACK_KEPT, 0 },	    /* paciasp */
		{ "d50323bf", INSTRUCTION_PLAIN, FIT_REFUSED, STACK_KEPT, 0 },	    /* autiasp */
		{ "d65f0bff", INSTRUCTION_RETURN, FIT_REFUSED, STACK_KEPT, 0 },	    /* retaa */
		{ "d65f03c0", INSTRUCTION_RETURN, FIT_EMULATED, STACK_KEPT, 0 },    /* ret */
		{ "d63f081f", INSTRUCTION_CALL, FIT_REFUSED, STACK_KEPT, 0 },	    /* blraaz */
		{ "d63f0020", INSTRUCTION_CALL, FIT_EMULATED, STACK_KEPT, 0 },	    /* blr */
		{ "58000040", INSTRUCTION_PLAIN, FIT_REFUSED, STACK_KEPT, 0 },	    /* a literal */
		{ "d4000001", INSTRUCTION_SLOW, FIT_REFUSED, STACK_KEPT, 0 },	    /* svc */
		{ "d4207d00", INSTRUCTION_TRAP, FIT_REFUSED, STACK_KEPT, 0 },	    /* brk */
		{ "a9bd7bfd", INSTRUCTION_PLAIN, FIT_STEPPED, STACK_MOVED, -48 },   /* stp */
		{ "6cc127e8", INSTRUCTION_PLAIN, FIT_STEPPED, STACK_MOVED, 16 },    /* ldp d8 */
		{ "f81f0ffe", INSTRUCTION_PLAIN, FIT_STEPPED, STACK_MOVED, -16 },   /* str x30 */
		{ "d14007ff", INSTRUCTION_PLAIN, FIT_STEPPED, STACK_MOVED, -4096 }, /* sub */
		{ "cb2c63ff", INSTRUCTION_PLAIN, FIT_STEPPED, STACK_LOST, 0 }, /* sub sp, sp, x12 */
		{ "043f57ff", INSTRUCTION_PLAIN, FIT_REFUSED, STACK_LOST, 0 }, /* addvl */
		{ "f100141f", INSTRUCTION_PLAIN, FIT_STEPPED, STACK_KEPT, 0 }, /* cmp */
		{ "910003bf", INSTRUCTION_PLAIN, FIT_STEPPED, STACK_FROM_FRAME_POINTER, 0 },
		{ "910043fd", INSTRUCTION_PLAIN, FIT_STEPPED, STACK_INTO_FRAME_POINTER, 16 },
	};

	expect_all(&arch_aarch64, cases, G_N_ELEMENTS(cases));
}

static void arm_kinds_fits_and_stack_effects(G_GNUC_UNUSED void **state)
{
	static const struct expectation cases[] = {
		{ "e92d4010", INSTRUCTION_PLAIN, FIT_STEPPED, STACK_MOVED, -8 },  /* push */
		{ "e8bd8010", INSTRUCTION_RETURN, FIT_STEPPED, STACK_MOVED, 8 },  /* pop {r4, pc} */
		{ "e49df004", INSTRUCTION_RETURN, FIT_STEPPED, STACK_MOVED, 4 },  /* pop {pc} */
		{ "e8bdc010", INSTRUCTION_RETURN, FIT_REFUSED, STACK_MOVED, 12 }, /* with lr too */
		{ "e12fff1e", INSTRUCTION_RETURN, FIT_EMULATED, STACK_KEPT, 0 },  /* bx lr */
		{ "e1a0f00e", INSTRUCTION_RETURN, FIT_STEPPED, STACK_KEPT, 0 },	  /* mov pc, lr */
		{ "e12fff13", INSTRUCTION_JUMP, FIT_EMULATED, STACK_KEPT, 0 },	  /* bx r3 */
		{ "e12fff33", INSTRUCTION_CALL, FIT_EMULATED, STACK_KEPT, 0 },	  /* blx r3 */
		{ "908ff100", INSTRUCTION_JUMP, FIT_REFUSED, STACK_KEPT, 0 },	  /* addls pc */
		{ "ed2d8b04", INSTRUCTION_PLAIN, FIT_REFUSED, STACK_MOVED, -16 }, /* vpush */
		{ "e16d41f0", INSTRUCTION_PLAIN, FIT_STEPPED, STACK_MOVED, -16 }, /* strd */
		{ "e24dda01", INSTRUCTION_PLAIN, FIT_STEPPED, STACK_MOVED, -4096 }, /* sub */
		{ "e04dd003", INSTRUCTION_PLAIN, FIT_STEPPED, STACK_LOST, 0 }, /* sub sp, sp, r3 */
		{ "e24bd004", INSTRUCTION_PLAIN, FIT_STEPPED, STACK_FROM_FRAME_POINTER, -4 },
		{ "ef000000", INSTRUCTION_SLOW, FIT_REFUSED, STACK_KEPT, 0 }, /* svc */
		{ "e7f000f0", INSTRUCTION_TRAP, FIT_REFUSED, STACK_KEPT, 0 }, /* udf */
	};

	expect_all(&arch_arm, cases, G_N_ELEMENTS(cases));
}

static void branches_name_their_target_and_condition(G_GNUC_UNUSED void **state)
{
	struct instruction tbnz = decoded(&arch_aarch64, "b7400043", 0); /* x3, #40 */

	assert_int_equal(tbnz.target, START + 8);
	assert_int_equal(tbnz.condition, AARCH64_TEST_ONE_BIT | AARCH64_TEST_NONZERO |
						 40 << AARCH64_TEST_BIT_SHIFT | 3);
	assert_int_equal(decoded(&arch_aarch64, "97ffffff", 0).target, START - 4);
	assert_int_equal(decoded(&arch_arm, "fb000000", 0).target, START + 10); /* blx */
	assert_true(decoded(&arch_arm, "012fff1e", 0).is_predicated);		/* bxeq lr */
}

static void addresses_are_followed_through_registers(G_GNUC_UNUSED void **state)
{
	/* adrp x16; ldr x17, [x16, #24]; add x16, x16, #24; br x17 */
	struct instruction jump = decoded(&arch_aarch64, "b0000010 f9400e11 91006210 d61f0220", 3);

	assert_int_equal(jump.reference, START + 0x1018);
	assert_int_equal(jump.reference_age, 3);
	/* adrp x1; ldr x1, [x1, #24]; mov x1, x2; br x1 */
	assert_int_equal(decoded(&arch_aarch64, "b0000001 f9400c21 aa0203e1 d61f0020", 3).reference,
			 0);
	/* add ip, pc, #0; add ip, ip, #0x1000; ldr pc, [ip, #24]! */
	jump = decoded(&arch_arm, "e28fc600 e28cca01 e5bcf018", 2);
	assert_int_equal(jump.reference, START + 8 + 0x1018);
	assert_int_equal(jump.reference_age, 2);
	/* ldr r3, [pc]; add r3, pc, r3; .word 0x100 */
	assert_int_equal(decoded(&arch_arm, "e59f3000 e08f3003 00000100", 1).reference,
			 START + 0x10c);
}

static void the_base_of_a_jump_table_is_not_data(G_GNUC_UNUSED void **state)
{
	/* adr x1, .+12; add x0, x1, w0, sxtb #2; br x0 */
	const char *table = "10000061 8b208820 d61f0000";

	assert_int_equal(decoded(&arch_aarch64, table, 0).reference, 0);
	assert_true(decoded(&arch_aarch64, table, 2).switch_jump);
	assert_int_equal(decoded(&arch_aarch64, "10000061 f9400020", 0).reference, START + 12);
}

static void no_probe_fits_inside_an_exclusive_pair(G_GNUC_UNUSED void **state)
{
	/* The load, an add, the store and a compare. */
	const char *wide = "c85f7c01 91000421 c8037c01 f100141f";
	const char *narrow = "e1901f9f e2811001 e1803f91 e3530000";

	assert_int_equal(decoded(&arch_aarch64, wide, 1).fit, FIT_REFUSED);
	assert_int_equal(decoded(&arch_aarch64, wide, 3).fit, FIT_STEPPED);
	assert_int_equal(decoded(&arch_arm, narrow, 1).fit, FIT_REFUSED);
	assert_int_equal(decoded(&arch_arm, narrow, 3).fit, FIT_STEPPED);
}

static uint64_t past_veneer(const struct arch_ops *arch, const char *hex, uint64_t from)
{
	uint32_t words[MAX_WORDS];
	size_t count = read_words(hex, words);

	return arch->follow_veneer((uint8_t *)words, count * sizeof(*words), START, from);
}

static void veneers_lead_to_their_target(G_GNUC_UNUSED void **state)
{
	assert_int_equal(past_veneer(&arch_aarch64, "b0000010 91006210 d61f0200", 0),
			 START + 0x1018);
	assert_int_equal(past_veneer(&arch_aarch64, "58000050 d61f0200 00000040 00000001", 0),
			 0x100000040);
	/* A load, and a jump back to the instruction after the one that it stands for. */
	assert_int_equal(past_veneer(&arch_aarch64, "f9400020 17ffffc0", START - 0x100),
			 START - 0xfc);
	assert_int_equal(past_veneer(&arch_aarch64, "f9400020 17ffffc0", START - 0x200), 0);
	assert_int_equal(past_veneer(&arch_arm, "e51ff004 00020001", 0), 0x20000);
	assert_int_equal(past_veneer(&arch_arm, "e92d4010 00020001", 0), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(aarch64_kinds_fits_and_stack_effects),
		cmocka_unit_test(arm_kinds_fits_and_stack_effects),
		cmocka_unit_test(branches_name_their_target_and_condition),
		cmocka_unit_test(addresses_are_followed_through_registers),
		cmocka_unit_test(the_base_of_a_jump_table_is_not_data),
		cmocka_unit_test(no_probe_fits_inside_an_exclusive_pair),
		cmocka_unit_test(veneers_lead_to_their_target),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
