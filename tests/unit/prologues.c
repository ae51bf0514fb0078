/* Finding the starts of functions in bare code. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#include "arch/aarch64/ops.h"
#include "arch/x86_64/ops.h"

static void on_x86_64(G_GNUC_UNUSED void **state)
{
	static const uint8_t code[] =
		/* 0: push; mov; call 16; mov %edx,8(%rbp), which holds a push's byte; pop; ret */
		"\x55\x48\x89\xe5\xe8\x07\x00\x00\x00\x89\x55\x08\x5d\xc3\x66\x90"
		/* 16: a leaf */
		"\x31\xc0\xc3\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc"
		/* 32: push; xor; mov; pop; ret */
		"\x55\x31\xc0\x48\x89\xe5\x5d\xc3"
		/* 40: endbr64; push; mov; then the first half of a call */
		"\xf3\x0f\x1e\xfa\x55\x48\x89\xe5\xe8\x00";
	size_t size = sizeof(code) - 1;

	for (size_t offset = 0; offset < size; offset++) {
		assert_int_equal(unwind_x86_64.find_prologue(code, size, offset), offset < 32 ? 0
										  : offset < 40
											  ? 32
											  : 40);
		assert_int_equal(unwind_x86_64.find_call_target(code, size, offset),
				 offset < 16 ? -1 : 16);
	}
	assert_int_equal(unwind_x86_64.find_prologue(code + 16, 16, 2), -1);
}

static void after_padding(G_GNUC_UNUSED void **state)
{
	static const uint8_t code[] =
		"\x55\x48\x89\xe5\x5d\xc3\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc"
		/* 16: a leaf that nothing here calls */
		"\x31\xc0\xc3\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc"
		/* 32: test; je; ret; and only then push; mov; pop; ret */
		"\x85\xff\x74\x01\xc3\x55\x48\x89\xe5\x5d\xc3";

	for (size_t offset = 0; offset < sizeof(code) - 1; offset++)
		assert_int_equal(unwind_x86_64.find_prologue(code, sizeof(code) - 1, offset),
				 offset / 16 * 16);
}

static void on_aarch64(G_GNUC_UNUSED void **state)
{
	static const uint32_t words[] = { /* 0: a leaf */
					  0x52800000, 0xd65f03c0,
					  /* 8: stp; mov x29, sp; bl 0; ldp; ret */
					  0xa9bf7bfd, 0x910003fd, 0x97fffffc, 0xa8c17bfd,
					  0xd65f03c0,
					  /* 28: paciasp; sub sp; stp; add x29, sp, #48 */
					  0xd503233f, 0xd10103ff, 0xa9037bfd, 0x9100c3fd
	};
	const uint8_t *code = (const uint8_t *)words;

	for (size_t offset = 0; offset < sizeof(words); offset += sizeof(*words)) {
		assert_int_equal(unwind_aarch64.find_prologue(code, sizeof(words), offset),
				 offset < 8    ? -1
				 : offset < 28 ? 8
					       : 28);
		assert_int_equal(unwind_aarch64.find_call_target(code, sizeof(words), offset), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(on_x86_64),
		cmocka_unit_test(after_padding),
		cmocka_unit_test(on_aarch64),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
