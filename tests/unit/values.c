/* Specs, and the payloads that they lead to. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "arch/aarch64/ops.h"
#include "arch/aarch64/registers.h"
#include "arch/arm/ops.h"
#include "arch/arm/registers.h"
#include "arch/x86_64/ops.h"
#include "arch/x86_64/registers.h"
#include "user/base/containers.h"
#include "user/values/libc.h"
#include "user/values/list_store.h"
#include "user/values/spec.h"

#define WORD(value)                                \
	{                                          \
		.available = true, .word = (value) \
	}

static const struct value_list *list_of(struct list_store *store, const struct abi *abi,
					const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, ",", -1);
	g_autoptr(GArray) specs = ARRAY_NEW(struct given_spec);
	g_autoptr(GStringChunk) strings = g_string_chunk_new(16);

	for (char **word = words; *word; word++) {
		struct given_spec spec;

		assert_null(given_spec_parse(*word, strings, &spec));
		given_spec_merge(specs, &spec);
	}
	list_begin(store, abi, *text == 'r');
	ARRAY_FOREACH (const struct given_spec, spec, specs) {
		struct value_type type = given_spec_type(spec, abi);
		struct abi_place place;

		given_spec_place(spec, specs, abi, &place);
		list_add(store, &type, &place, spec->index);
	}
	return list_end(store);
}

static void specs_name_each_cpus_places(void **store)
{
	static const struct {
		const struct abi *abi;
		const char *given, *stored;
		unsigned reads;
		struct value_read last;
	} cases[] = {
		{ &abi_x86_64, "arg4", "arg4/d64", 1, { .number = X86_64_RCX } },
		{ &abi_x86_64, "arg8/i32", "arg8/i32", 1, { VALUE_ON_STACK, .offset = 8 } },
		{ &abi_x86_64, "arg1,arg1/x8", "arg1/x8", 1, { .number = X86_64_RDI } },
		{ &abi_x86_64, "arg1%R10", "arg1/d64", 1, { .number = X86_64_R10 } },
		{ &abi_x86_64,
		  "arg2/f32",
		  "fparg2/32",
		  1,
		  { VALUE_IN_FLOAT_REGISTER, .number = 1 } },
		{ &abi_x86_64, "fparg1/80", "fparg1/80", 2, { VALUE_ON_STACK, .offset = 8 } },
		{ &abi_x86_64,
		  "retval/S",
		  "retval/S",
		  1,
		  { .number = X86_64_RAX, .follow = FOLLOW_STD_STRING } },
		{ &abi_aarch64, "arg8/p", "arg8/p", 1, { .number = AARCH64_X0 + 7 } },
		{ &abi_aarch64, "arg10", "arg10/d64", 1, { VALUE_ON_STACK, .offset = 8 } },
		{ &abi_arm, "arg2/i64", "arg2/i64", 2, { .number = ARM_R0 + 3 } },
		{ &abi_arm,
		  "arg2/i64,arg3",
		  "arg2/i64,arg3/d32",
		  3,
		  { VALUE_ON_STACK, .offset = 0 } },
		{ &abi_arm, "arg1%stack+3", "arg1/d32", 1, { VALUE_ON_STACK, .offset = 8 } },
		{ &abi_x86_64,
		  "arg1,arg1%rsi",
		  "arg1/d64,arg201/d64",
		  2,
		  { .number = X86_64_RSI } },
		{ &abi_arm, "retval/u64", "retval/u64", 2, { .number = ARM_R0 + 1 } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		const struct value_list *list = list_of(*store, cases[i].abi, cases[i].given);

		assert_string_equal(list->spec, cases[i].stored);
		assert_int_equal(list->reads.count, cases[i].reads);
		assert_memory_equal(&list->reads.reads[cases[i].reads - 1], &cases[i].last,
				    sizeof(struct value_read));
		assert_ptr_equal(list_of(*store, cases[i].abi, cases[i].given), list);
	}
}

#define assert_payload(list, samples, expected, missing)                            \
	do {                                                                        \
		struct value_payload payload;                                       \
                                                                                    \
		value_list_encode(list, samples, &payload);                         \
		assert_int_equal(payload.size, sizeof(expected) - 1);               \
		assert_memory_equal(payload.bytes, expected, sizeof(expected) - 1); \
		assert_int_equal(payload.unavailable, missing);                     \
	} while (0)

static void words_are_cut_joined_and_padded(void **store)
{
	const struct value_sample samples[] = { WORD(0xdead0141), WORD(0x04030201),
						WORD(0x08070605), WORD(0x3f80000000000000) };
	const struct value_list *list = list_of(*store, &abi_arm, "arg1/c,arg2/x64,fparg1/32%s1");

	assert_payload(list, samples, "A\0\0\0\1\2\3\4\5\6\7\10\0\0\x80\x3f", 0);
	assert_payload(list, NULL, "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", 7);
}

static void what_cannot_be_read_is_unavailable(void **store)
{
	const struct value_sample samples[] = { WORD(1), WORD(2), WORD(3) };

	assert_payload(list_of(*store, &abi_aarch64, "arg1%rdi,arg2/i32"), samples,
		       "\0\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0", 1);
	assert_payload(list_of(*store, &abi_aarch64, "arg1/i64%w0"), samples, "\0\0\0\0\0\0\0\0",
		       1);
	assert_payload(list_of(*store, &abi_x86_64, "retval/f80"), samples,
		       "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", 1);
}

static void strings_say_what_became_of_them(void **store)
{
	const struct value_list *list = list_of(*store, &abi_x86_64, "arg1/S");
	struct value_sample sample = { .available = true };

	assert_payload(list, &sample, "\4\0\xff\xff\xff\xff\0\0", 0);
	sample.word = 0x1234;
	sample.text = "\xff\xff\xff\xff";
	sample.text_length = 4;
	assert_payload(list, &sample, "\5\0\xff\xff\xff\xff\0\0", 0);
	sample.text = "ab\0d";
	assert_payload(list, &sample, "\5\0ab...\0", 0);
	sample.text_unreadable = true;
	assert_payload(list, &sample, "\10\0\x34\x12\0\0\0\0\0\0\0\0\0\0\0\0", 1);
}

static void the_c_library_is_known_by_whole_names(G_GNUC_UNUSED void **store)
{
	struct signature signature;

	assert_false(libc_signature("pen", &abi_arm, &signature));
	assert_true(libc_signature("lseek64", &abi_arm, &signature));
	assert_int_equal(signature.parameters[1].type.abi.size, 8);
	assert_true(libc_signature("lseek", &abi_arm, &signature));
	assert_int_equal(signature.parameters[1].type.abi.size, 4);
	assert_string_equal(signature.parameters[2].type.name, "one_of_whence");
}

static int make_store(void **store)
{
	*store = list_store_new();
	return 0;
}

static int free_store(void **store)
{
	list_store_free(*store);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(specs_name_each_cpus_places),
		cmocka_unit_test(words_are_cut_joined_and_padded),
		cmocka_unit_test(what_cannot_be_read_is_unavailable),
		cmocka_unit_test(strings_say_what_became_of_them),
		cmocka_unit_test(the_c_library_is_known_by_whole_names),
	};

	return cmocka_run_group_tests(tests, make_store, free_store);
}
