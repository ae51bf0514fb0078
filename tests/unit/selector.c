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
		{ "F:f@recover", "not supported" },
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
		cmocka_unit_test(bad_patterns_say_why),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
