/* Durations, JSON strings and CSV cells. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "user/base/units.h"
#include "user/view/output/format.h"

#define ASSERT_WRITES(writer, value, expected)                   \
	do {                                                     \
		g_autoptr(GString) text = g_string_new(NULL);    \
		struct output *output = output_new_string(text); \
		writer(output, value);                           \
		output_free(output);                             \
		assert_string_equal(text->str, expected);        \
	} while (0)

static void numbers(G_GNUC_UNUSED void **state)
{
	ASSERT_WRITES(output_decimal, 0, "0");
	ASSERT_WRITES(output_decimal, 100, "100");
	ASSERT_WRITES(output_decimal, UINT64_MAX, "18446744073709551615");
}

static void durations(G_GNUC_UNUSED void **state)
{
	ASSERT_WRITES(output_duration, 0, "          ");
	ASSERT_WRITES(output_duration, 7, "  0.007 us");
	ASSERT_WRITES(output_duration, 100050, "100.050 us");
	ASSERT_WRITES(output_duration, NS_PER_MS, "  1.000 ms");
	ASSERT_WRITES(output_duration, 59999999999, " 59.999  s");
	ASSERT_WRITES(output_duration, (30 * 60 + 5) * NS_PER_SEC, " 30.005  m");
	ASSERT_WRITES(output_duration, 3720 * NS_PER_SEC, "  1.002  h");
	ASSERT_WRITES(output_duration, UINT64_MAX, "999.999  h");
}

static void json_strings(G_GNUC_UNUSED void **state)
{
	ASSERT_WRITES(output_json_string, "vector<int>", "\"vector<int>\"");
	ASSERT_WRITES(output_json_string, "\"\\\n\033", "\"\\\"\\\\\\u000a\\u001b\"");
	ASSERT_WRITES(output_json_string, "</script><!--", "\"\\u003c/script>\\u003c!--\"");
	ASSERT_WRITES(output_json_string, "é\xff", "\"é\xef\xbf\xbd\"");
}

static void csv_cells(G_GNUC_UNUSED void **state)
{
	ASSERT_WRITES(output_csv_cell, "main", "main");
	ASSERT_WRITES(output_csv_cell, "f(\"a\", b)", "\"f(\"\"a\"\", b)\"");
	ASSERT_WRITES(output_csv_cell, "=1+1", "'=1+1");
}

static void text_longer_than_the_buffer(G_GNUC_UNUSED void **state)
{
	g_autofree char *long_text = g_strnfill(200000, 'x');

	ASSERT_WRITES(output_text, long_text, long_text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers),
		cmocka_unit_test(durations),
		cmocka_unit_test(json_strings),
		cmocka_unit_test(csv_cells),
		cmocka_unit_test(text_longer_than_the_buffer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
