/* Decodes V8's tables of optimised code, and survives damaged ones. */
#include <elf.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "arch/arch.h"
#include "user/base/containers.h"
#include "user/runtime/v8/v8_positions.h"

#define BYTES(...)                                                                \
	g_byte_array_append(g_byte_array_new(), (const uint8_t[]){ __VA_ARGS__ }, \
			    sizeof((const uint8_t[]){ __VA_ARGS__ }))
/* What adds 1 to the inlining of a source position, and what takes 2 from it. */
#define NEXT_INLINING 0x80, 0x80, 0x80, 0x80, 0x10
#define BACK_TWO 0xff, 0xff, 0xff, 0xff, 0x1f
/* Relocations are written backwards. */
#define EXIT(number, inlining) \
	0, 0, 0, number, 0, 83, 9, 0, 79, 0, 0, 0, inlining, 0, 75, 0, 0, 0, 7, 4, 71
/* Two calls in inlining 0. */
#define INLININGS                                       \
	g_array_append_vals(ARRAY_NEW(struct inlining), \
			    (struct inlining[]){ { NOT_INLINED, 0 }, { 0, 0 }, { 0, 0 } }, 3)

/* Frees the ranges, and gives the inlining at each `step` bytes, with - for none. */
static char *picture(GArray *ranges, size_t size, size_t step)
{
	GString *text = g_string_new(NULL);

	assert_non_null(ranges);
	for (size_t offset = 0; offset < size; offset += step) {
		const struct inlined_range *range = array_floor(ranges, offset);

		g_string_append_c(text,
				  range && range->inlining >= 0 ? '0' + range->inlining : '-');
	}
	g_array_unref(ranges);
	return g_string_free(text, FALSE);
}

static void turbofan_positions_have_one_or_two_flags(void **state G_GNUC_UNUSED)
{
	g_autoptr(GArray) inlinings = INLININGS;
	g_autoptr(GByteArray) table = BYTES(4, NEXT_INLINING, 5, NEXT_INLINING, 8, BACK_TWO);
	g_autofree char *older = picture(turbofan_ranges(table, 1, 10, inlinings), 10, 1);
	g_autofree char *newer = picture(turbofan_ranges(table, 2, 10, inlinings), 10, 1);

	assert_string_equal(older, "--001111--");
	assert_string_equal(newer, "-011------");
	assert_null(turbofan_ranges(table, 1, 7, inlinings));
	assert_null(turbofan_ranges(table, 1, 10, g_array_set_size(inlinings, 1)));
	assert_null(turbofan_ranges(g_byte_array_set_size(table, 3), 1, 10, inlinings));
}

static void maglev_code_is_placed_by_its_checks_and_calls(void **state G_GNUC_UNUSED)
{
	const struct arch_ops *arch = arch_for_elf(EM_AARCH64, ELFCLASS64);
	struct decoder *decoder = arch->decoder_new();
	g_autoptr(GArray) inlinings = INLININGS;
	g_autoptr(GArray) exits =
		g_array_append_vals(ARRAY_NEW(uint64_t), (uint64_t[]){ 36, 40, 44 }, 3);
	g_autoptr(GByteArray) relocations = BYTES(EXIT(2, 2), EXIT(1, 1), EXIT(0, 1));
	static const uint32_t words[] = {
		0xd503201f,
		0x54000106, /* nop; b.vs 36 */
		0xd503201f,
		0x540000e6, /* nop; b.vs 40 */
		0xd503201f,
		0xd63f0040, /* nop; blr x2 */
		0xd503201f,
		0xd65f03c0, /* nop; ret */
		0xd503201f,
		0x94000000,
		0x94000000,
		0x94000000,
		/* One safepoint: the call returns to 24, and has the third exit. */
		0,
		1,
		1 | 1 << 4 | 1 << 7,
		0,
		24 | 3 << 8 | 45 << 16,
	};
	g_autoptr(GByteArray) body =
		g_byte_array_append(g_byte_array_new(), (const uint8_t *)words, sizeof(words));
	struct maglev_code code = { body, 48, relocations, exits, inlinings };
	GArray *ranges = maglev_ranges(&code, arch, decoder);

	assert_int_equal(((struct inlined_range *)array_floor(ranges, 23))->inlining, 2);
	g_autofree char *found = picture(ranges, 36, 4);

	assert_string_equal(found, "-11100---");
	for (unsigned i = 0; i < 8 * (body->len + relocations->len); i++) {
		uint8_t *byte = i / 8 < body->len ? &body->data[i / 8]
						  : &relocations->data[i / 8 - body->len];

		*byte ^= 1 << i % 8;
		g_autoptr(GArray) damaged = maglev_ranges(&code, arch, decoder);

		for (unsigned j = 0; damaged && j < damaged->len; j++)
			assert_in_range(
				g_array_index(damaged, struct inlined_range, j).inlining + 1, 0, 3);
		*byte ^= 1 << i % 8;
	}
	arch->decoder_free(decoder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(turbofan_positions_have_one_or_two_flags),
		cmocka_unit_test(maglev_code_is_placed_by_its_checks_and_calls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
