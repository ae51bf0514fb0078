/* Numbers, times and sizes as users write them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "user/base/units.h"

#define REFUSED UINT64_MAX

struct example {
	const char *text;
	uint64_t value;
};

static void check(const struct example *example, struct error *err, uint64_t value)
{
	if (value != example->value || !err != (example->value != REFUSED))
		fail_msg("'%s' gave %ju", example->text, (uintmax_t)value);
	if (err)
		assert_true(strstr(error_text(err), example->text) &&
			    strstr(error_text(err), "; give"));
	error_free(err);
}

static void test_counts(G_GNUC_UNUSED void **state)
{
	static const struct example examples[] = {
		{ "1", 1 },	     { "100", 100 },	 { " 7\r", 7 },
		{ "010", 10 },	     { "0", REFUSED },	 { "101", REFUSED },
		{ "", REFUSED },     { "-1", REFUSED },	 { "1.0", REFUSED },
		{ "0x10", REFUSED }, { "1 2", REFUSED }, { "18446744073709551617", REFUSED },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
		uint64_t value = REFUSED;
		struct error *err = units_parse_count(examples[i].text, 1, 100, &value);

		check(&examples[i], err, value);
	}
}

static void test_times(G_GNUC_UNUSED void **state)
{
	static const struct example examples[] = {
		{ "0", 0 },
		{ "3", 3000 },
		{ "7ns", 7 },
		{ "1.5ms", 1500000 },
		{ " 1.5 MS ", 1500000 },
		{ ".29us", 290 },
		{ "2µs", 2000 },
		{ "2.s", 2000000000 },
		{ "1min", 60000000000 },
		{ "2h", 7200000000000 },
		{ "1234567.123456789s", 1234567123456789 },
		{ "", REFUSED },
		{ "ms", REFUSED },
		{ ".", REFUSED },
		{ "-1s", REFUSED },
		{ "1,5ms", REFUSED },
		{ "1.2.3s", REFUSED },
		{ "1e3", REFUSED },
		{ "inf", REFUSED },
		{ "1m30s", REFUSED },
		{ "9999999999s", REFUSED },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
		uint64_t value = REFUSED;
		struct error *err = units_parse_time(examples[i].text, NS_PER_US, &value);

		check(&examples[i], err, value);
	}
}

static void test_sizes(G_GNUC_UNUSED void **state)
{
	static const struct example examples[] = {
		{ "4096", 4096 },	    { "9B", 9 },
		{ "128k", 131072 },	    { "16 MiB", 16777216 },
		{ "1.5GB", 1610612736 },    { "K", REFUSED },
		{ "1ms", REFUSED },	    { "-4K", REFUSED },
		{ "9999999999G", REFUSED },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
		uint64_t value = REFUSED;
		struct error *err = units_parse_size(examples[i].text, &value);

		check(&examples[i], err, value);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_counts),
		cmocka_unit_test(test_times),
		cmocka_unit_test(test_sizes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
