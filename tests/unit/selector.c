/* Patterns, their modules and their actions. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>

#include "tests/support/filter_words.h"
#include "user/filter/selector.h"

static struct rule rule_for(const char *words, enum match_type match, struct candidate candidate)
{
	g_autoptr(GArray) specs = filter_specs_from(words);
	struct filter_options options = { .specs = specs, .match = match };
	AUTO(selector) struct selector *selector = NULL;
	struct rule rule = { 0 };

	assert_null(selector_new(&options, &selector));
	selector_match(selector, &candidate, &rule);
	/* For -L, the module stands for the source file. */
	selector_match_location(selector, candidate.module, &rule);
	return rule;
}

#define ACTIONS(words, ...) rule_for(words, MATCH_REGEX, (struct candidate){ __VA_ARGS__ }).actions

static void plain_names_match_whole(G_GNUC_UNUSED void **state)
{
	assert_int_equal(ACTIONS("F:main", .symbol = "main"), ACTION_FILTER);
	assert_int_equal(ACTIONS("F:main", .symbol = "domain"), 0);
	assert_int_equal(ACTIONS("F:a;main", .symbol = "main"), ACTION_FILTER);
	assert_int_equal(ACTIONS("N:node::Start", .symbol = "_ZN4node5StartEiPPc"), ACTION_NOTRACE);
	assert_int_equal(ACTIONS("H:_Z1fv", .symbol = "_Z1fv"), ACTION_HIDE);
	assert_int_equal(ACTIONS("F:Box::operator()", .symbol = "_ZN3BoxclEi"), ACTION_FILTER);
	assert_int_equal(ACTIONS("F:Box::operator()", .symbol = "_ZN3BoxixEi"), 0);
	assert_int_equal(ACTIONS("F:Box::operator[]", .symbol = "_ZN3BoxixEi"), ACTION_FILTER);
}

static void expressions_see_the_demangled_name(G_GNUC_UNUSED void **state)
{
	struct candidate takes_a_box = { .symbol = "_ZN2ui4drawE3Box" };

	assert_int_equal(rule_for("F:^ui::", MATCH_REGEX, takes_a_box).actions, ACTION_FILTER);
	assert_int_equal(rule_for("F:Box.*", MATCH_REGEX, takes_a_box).actions, 0);
	assert_int_equal(rule_for("F:ui::*", MATCH_GLOB, takes_a_box).actions, ACTION_FILTER);
	assert_int_equal(rule_for("F:i::*", MATCH_GLOB, takes_a_box).actions, 0);
}

static void modules(G_GNUC_UNUSED void **state)
{
	const char *libc = "/lib/libc.so.6";

	assert_int_equal(ACTIONS("F:f@libc", .symbol = "f", .module = libc, .only_if_named = true),
			 ACTION_FILTER);
	assert_int_equal(ACTIONS("F:f", .symbol = "f", .module = libc, .only_if_named = true), 0);
	assert_int_equal(ACTIONS("F:f@libm", .symbol = "f", .module = libc), 0);
	assert_int_equal(ACTIONS("N:.@plt", .symbol = "f", .is_import = true), ACTION_NOTRACE);
	assert_int_equal(ACTIONS("N:.@plt", .symbol = "f"), 0);
}

static void actions_add_up(G_GNUC_UNUSED void **state)
{
	struct rule rule = rule_for("F:f@depth=2 T:f@time=1.5ms,traceon,depth=3", MATCH_REGEX,
				    (struct candidate){ .symbol = "f" });

	assert_int_equal(rule.actions,
			 ACTION_FILTER | ACTION_DEPTH | ACTION_TIME | ACTION_TRACE_ON);
	assert_int_equal(rule.depth, 3);
	assert_int_equal(rule.min_time_ns, 1500000);
	assert_int_equal(ACTIONS("P:. U:f", .symbol = "f"), ACTION_UNPATCH);
	assert_int_equal(ACTIONS("U:. P:f", .symbol = "f"), ACTION_PATCH);
}

static void locations(G_GNUC_UNUSED void **state)
{
	assert_int_equal(ACTIONS("L:net", .symbol = "f", .module = "src/net/tcp.c"), 0);
	assert_int_equal(ACTIONS("L:net", .symbol = "f", .module = "src/inet/tcp.c"), ACTION_HIDE);
	assert_int_equal(ACTIONS("L:net", .symbol = "f"), ACTION_HIDE);
	assert_int_equal(ACTIONS("L:tcp.c@hide", .symbol = "f", .module = "net/tcp.c"),
			 ACTION_HIDE);
	assert_int_equal(ACTIONS("L:tcp.c@hide", .symbol = "f", .module = "net/udp.c"), 0);
}

/* The actions at a call of f whose arg1 has this format of uftrace's, size and bits. */
static unsigned decided(const char *words, char format, unsigned size, uint64_t bits)
{
	g_autoptr(GArray) specs = filter_specs_from(words);
	struct tested_arguments arguments = { { integer_type_of(format, size) }, { bits } };
	AUTO(selector) struct selector *selector = NULL;
	struct rule rule = { 0 };

	assert_null(selector_new(&(struct filter_options){ .specs = specs }, &selector));
	selector_match(selector, &(struct candidate){ .symbol = "f" }, &rule);
	unsigned met = selector_test(selector, &rule, &arguments).met;

	return selector_rule_for_call(selector, &rule, met).actions & CONDITIONAL_ACTIONS;
}

static void conditions_compare_by_type(G_GNUC_UNUSED void **state)
{
	static const struct {
		const char *condition;
		uint64_t bits;
		unsigned size;
		char format;
		bool holds;
	} cases[] = {
		{ "<0", 0xffffffff, 4, 'i', true },
		{ "<0", 0xffffffff, 4, 'u', false },
		{ ">-1", 0xffffffff, 4, 'u', true },
		{ "==-1", 0xffffffff, 4, 'u', true },
		{ "!=-1", 0xffffffff, 4, 'u', false },
		{ "==0xffffffff", 0xffffffff, 4, 'i', true },
		{ "==0x100000001", 1, 4, 'i', false },
		{ "==-1", 0xffffffff, 8, 'i', false },
		{ "<=-128", 0x80, 1, 'c', true },
		{ "==010", 8, 2, 'i', true },
		{ ">9223372036854775807", UINT64_MAX, 8, 'p', true },
		{ "<18446744073709551615", UINT64_MAX, 8, 'i', true },
		{ ">=-9223372036854775808", 0, 8, 'i', true },
		{ "==-0", 0, 8, 'u', true },
		/* A register of unknown type */
		{ "==-2", 0xfffffffe, 8, 'd', true },
		{ "==-2", UINT64_MAX - 1, 8, 'd', true },
		{ ">0", 0xfffffffe, 8, 'd', false },
		{ ">3000000000", 0xfffffffe, 8, 'd', true },
		{ "==1", 0x100000001, 8, 'd', false },
		{ "/i32==1", 0x100000001, 8, 'd', true },
		{ "/i64>0", 0xfffffffe, 8, 'd', true },
		/* No integer */
		{ "!=1", 0, 8, 's', false },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *words = g_strconcat("F:f@if:arg1", cases[i].condition, NULL);

		if (!decided(words, cases[i].format, cases[i].size, cases[i].bits) ==
		    cases[i].holds)
			fail_msg("case %zu: %s", i, words);
	}
}

static void conditions_combine(G_GNUC_UNUSED void **state)
{
	enum {
		F = ACTION_FILTER,
		N = ACTION_NOTRACE,
		ON = ACTION_TRACE_ON,
		OFF = ACTION_TRACE_OFF
	};
	static const struct {
		const char *words;
		unsigned actions[3]; /* for the arguments 1, 2 and 3 */
	} cases[] = {
		{ "F:f@if:arg1==2", { 0, F, 0 } },
		{ "F:f@if:arg1!=2", { F, 0, F } },
		{ "F:f@if:arg1<2", { F, 0, 0 } },
		{ "F:f@if:arg1<=2", { F, F, 0 } },
		{ "N:f@if:arg1>2", { 0, 0, N } },
		{ "T:f@if:arg1>=2,notrace", { 0, N, N } },
		{ "F:f@if:arg1>1,if:arg1<3", { 0, F, 0 } },
		{ "F:f@if:arg1==1 F:f@if:arg1==3", { F, 0, F } },
		{ "F:f N:f@if:arg1==2", { F, N, F } },
		{ "N:f F:f@if:arg1==2", { N, F, N } },
		{ "F:f@if:arg1==2 N:f", { N, N, N } },
		{ "T:f@trace_on,if:arg1==1 T:f@trace_off,if:arg1==3", { ON, 0, OFF } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		for (unsigned value = 1; value <= 3; value++)
			assert_int_equal(decided(cases[i].words, 'i', 4, value),
					 cases[i].actions[value - 1]);
	}
}

static void clear_takes_actions_back(G_GNUC_UNUSED void **state)
{
	assert_int_equal(ACTIONS("F:f@if:arg1==1 C:f F:f@clear", .symbol = "f"), ACTION_CALLER);
	assert_int_equal(ACTIONS("F:f@depth=2,trace_on T:f@clear", .symbol = "f"), 0);
	assert_int_equal(ACTIONS("F:f@depth=2,trace_on T:f@clear=depth+trace,hide", .symbol = "f"),
			 ACTION_FILTER | ACTION_HIDE);
}

static void bad_patterns_say_why(G_GNUC_UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "F:", "the pattern is empty" },
		{ "F:f(", "not a valid regular expression" },
		{ "F:a++++++++++++++++++++++++++++++++", "repeats or nests too much" },
		{ "F:((a{999}){999}){9,999}", "repeats or nests too much" },
		{ "F:a******************+++++++++", "repeats or nests too much" },
		{ "F:((\\b|\\B)*){30}", "repeats or nests too much" },
		{ "T:f", "no known action" },
		{ "T:f@depth", "needs a value" },
		{ "T:f@depth=x", "not a valid number" },
		{ "T:f@color=pink", "not a known color" },
		{ "T:f@read=statm", "not a known counter" },
		{ "T:f@read", "needs a value" },
		{ "F:f@speed=2", "not supported" },
		{ "F:f@if:arg1=3", "not a valid condition" },
		{ "F:f@if:retval==3", "not a valid condition" },
		{ "F:f@if:arg1==3x", "not a valid condition" },
		{ "F:f@if:arg1==09", "not a valid condition" },
		{ "F:f@if:arg0==3", "from 1 to 16" },
		{ "F:f@if:arg1==18446744073709551616", "out of range" },
		{ "F:f@if:arg1==-9223372036854775809", "out of range" },
		{ "T:f@depth=1,if:arg1==3", "nothing for the condition to decide" },
		{ "C:f@if:arg1==3", "nothing for the condition to decide" },
		{ "F:f@clear", "nothing to clear" },
		{ "F:f T:f@clear=speed", "not a known action" },
		{ "A:f@depth=1", "an action is no value" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GArray) specs = filter_specs_from(cases[i][0]);
		struct selector *selector;
		AUTO(error)
		struct error *err =
			selector_new(&(struct filter_options){ .specs = specs }, &selector);

		assert_non_null(err);
		assert_non_null(strstr(error_text(err), cases[i][1]));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(plain_names_match_whole),
		cmocka_unit_test(expressions_see_the_demangled_name),
		cmocka_unit_test(modules),
		cmocka_unit_test(actions_add_up),
		cmocka_unit_test(locations),
		cmocka_unit_test(conditions_compare_by_type),
		cmocka_unit_test(conditions_combine),
		cmocka_unit_test(clear_takes_actions_back),
		cmocka_unit_test(bad_patterns_say_why),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
