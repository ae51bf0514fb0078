/* The option tables and the file behind --opt-file. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/cli/options/opt_file.h"
#include "user/cli/options/tables.h"

/* The words with bars between them, or the error from the end of the file's name on. */
static void check_bytes(const char *content, size_t size, const char *expected)
{
	AUTO(fd) int fd = memfd_create("options", 0);
	g_autofree char *path = descriptor_path(fd);
	g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(1, g_free, TRUE);

	assert_int_equal(write(fd, content, size), size);
	AUTO(error) struct error *err = opt_file_read(path, words);
	g_autofree char *joined = g_strjoinv("|", (char **)words->pdata);

	assert_string_equal(err ? error_text(err) + strlen(path) : joined, expected);
}

#define CHECK(content, expected) check_bytes(content, sizeof(content) - 1, expected)

static void test_words(G_GNUC_UNUSED void **state)
{
	CHECK("", "");
	CHECK("-F main\t-D  3", "-F|main|-D|3");
	CHECK("\xef\xbb\xbf-F a\r\n\r\n-F b\r-F c\n", "-F|a|-F|b|-F|c");
	CHECK("# it's mine\n-F a#1 # not this\n", "-F|a#1");
	CHECK("-d \"my trace\" --filter='a \"b\" #' ''", "-d|my trace|--filter=a \"b\" #|");
	CHECK("-F ^a\\.b$ \\ \r\n -D 2", "-F|^a\\.b$|-D|2");
}

static void test_refusals(G_GNUC_UNUSED void **state)
{
	static const char not_text[] =
		" is not a list of options; save it as UTF-8 text, under 1 MB";
	g_autofree char *large = g_strnfill((1 << 20) + 1, ' ');

	CHECK("-D 1\r\n-F 'a\nb'", ":2: a quote is not closed; add the missing '");
	CHECK("\xff\xfe-\0D\0", not_text);
	CHECK("-D 1\0-F a", not_text);
	check_bytes(large, 1 << 20, "");
	check_bytes(large, (1 << 20) + 1, not_text);
}

/* The parser reads options before it knows the command. */
static void test_a_spelling_means_one_option(G_GNUC_UNUSED void **state)
{
	g_autoptr(GPtrArray) earlier = g_ptr_array_new();

	ARRAY_FOREACH (const struct option_spec, spec, option_list()) {
		POINTERS_FOREACH (const struct option_spec, other, earlier) {
			bool clash = g_str_equal(spec->name, other->name)
					     ? spec->letter != other->letter ||
						       !spec->arg != !other->arg ||
						       (spec->commands & other->commands)
					     : spec->letter && spec->letter == other->letter;

			if (clash)
				fail_msg("--%s clashes with --%s", spec->name, other->name);
		}
		g_ptr_array_add(earlier, (void *)spec);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_words),
		cmocka_unit_test(test_refusals),
		cmocka_unit_test(test_a_spelling_means_one_option),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
