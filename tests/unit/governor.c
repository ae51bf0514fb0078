/* The governor's decisions, from made-up counts and times. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "user/record/overhead/governor.h"

#define MS NS_PER_MS
#define NOW (1000 * NS_PER_SEC)
/* At 5%, a window of 100 ms may spend 4 ms on hits, and muting aims for 2.5 ms. */
#define WHOLE_WINDOW ((struct window){ NOW, .elapsed_ns = 100 * MS })
#define LOAD(number, us, ...)                                                   \
	{                                                                       \
		.id = number, .hits = 1, .cost_ns = (us)*NS_PER_US, __VA_ARGS__ \
	}
#define LOADS(...)            \
	(struct probe_load[]) \
	{                     \
		__VA_ARGS__,  \
		{             \
			0     \
		}             \
	}

static struct governor at_five_percent(void)
{
	return governor_for(&(struct record_options){ .max_overhead_percent = 5 }, 0, 0);
}

static struct governor for_slow_calls(void)
{
	return governor_for(&(struct record_options){ 0 }, MS, 0);
}

/* `expected` lists the ids to mute, in order. Returns whether the window is over. */
static bool decide(struct governor *governor, struct window window, const struct probe_load *loads,
		   const char *expected)
{
	g_autoptr(GArray) array = ARRAY_NEW(struct probe_load);
	g_autoptr(GString) muted = g_string_new(NULL);

	for (; loads->hits; loads++)
		g_array_append_vals(array, loads, 1);
	bool is_over = governor_decide(governor, window, array);

	ARRAY_FOREACH (const struct probe_load, load, array)
		g_string_append_printf(muted, "%s%u", muted->len ? " " : "", load->id);
	assert_string_equal(muted->str, expected);
	return is_over;
}

static void assert_mutes(const struct probe_load *loads, const char *expected)
{
	struct governor governor = at_five_percent();

	assert_true(decide(&governor, WHOLE_WINDOW, loads, expected));
}

static void the_options_choose_what_may_be_muted(G_GNUC_UNUSED void **state)
{
	g_autoptr(GArray) pids = ARRAY_NEW(int);
	struct record_options launched = { 0 }, attached = { .pids = pids };
	struct record_options off = { .pids = pids, .max_overhead_percent = OVERHEAD_OFF };

	assert_int_equal(governor_for(&attached, 0, 0).muting, MUTING_ANYWHERE);
	assert_float_equal(governor_for(&attached, 0, 0).max_share, 0.05, 1e-6);
	assert_int_equal(governor_for(&off, MS, 0).muting, NO_MUTING);
	assert_int_equal(governor_for(&launched, MS - 1, 0).muting, NO_MUTING);
	assert_int_equal(governor_for(&launched, MS, ACTION_FILTER).muting, NO_MUTING);
	assert_int_equal(governor_for(&launched, MS, ACTION_PATCH).muting, NO_MUTING);
	assert_int_equal(for_slow_calls().muting, MUTING_IN_LARGE_PROGRAMS);
	assert_float_equal(for_slow_calls().max_share, 0.1, 1e-6);
}

static void nothing_is_muted_within_the_budget(G_GNUC_UNUSED void **state)
{
	assert_mutes(LOADS(LOAD(1, 3000), LOAD(2, 999)), "");
	assert_mutes(LOADS(LOAD(1, 3000), LOAD(2, 1001)), "1");
}

static void the_costliest_go_until_half_the_limit_is_left(G_GNUC_UNUSED void **state)
{
	assert_mutes(LOADS(LOAD(1, 900), LOAD(2, 3000), LOAD(3, 1000), LOAD(4, 2000)), "2 4");
	assert_mutes(LOADS(LOAD(1, 2000), LOAD(2, 2000), LOAD(3, 2000)), "1 2");
}

/* Traps take 80% of the time, so the peers of the costliest are to be cut down to 0.5 ms. */
static void peers_of_the_costliest_are_judged_at_full_speed(G_GNUC_UNUSED void **state)
{
	struct probe_load loads[41] = { LOAD(0, 2000) };
	g_autoptr(GString) all = g_string_new("0");

	for (unsigned id = 1; id < 40; id++) {
		loads[id] = (struct probe_load)LOAD(id, 2000);
		g_string_append_printf(all, " %u", id);
	}
	assert_mutes(loads, all->str);
	/* The same total and the same last 2 ms, but in a probe that is no peer. */
	assert_mutes(LOADS(LOAD(1, 78000), LOAD(2, 2000)), "1");
}

static void vital_and_muted_probes_count_for_nothing(G_GNUC_UNUSED void **state)
{
	assert_mutes(LOADS(LOAD(1, 50000, .is_vital = true), LOAD(2, 3000)), "");
	assert_mutes(LOADS(LOAD(1, 50000, .is_muted = true), LOAD(2, 3000)), "");
	assert_mutes(LOADS(LOAD(1, 50000, .is_vital = true), LOAD(2, 5000)), "2");
}

static void the_budget_grows_with_the_cpus_in_use(G_GNUC_UNUSED void **state)
{
	struct governor governor = at_five_percent();

	decide(&governor, (struct window){ NOW, 100 * MS, 400 * MS }, LOADS(LOAD(1, 15000)), "");
	decide(&governor, (struct window){ NOW, 100 * MS, 300 * MS }, LOADS(LOAD(1, 15000)), "1");
}

static void a_window_ends_early_only_over_a_whole_budget(G_GNUC_UNUSED void **state)
{
	struct governor governor = at_five_percent();
	struct window early = { NOW, .elapsed_ns = 20 * MS };

	assert_false(decide(&governor, early, LOADS(LOAD(1, 3900)), ""));
	assert_true(decide(&governor, early, LOADS(LOAD(1, 4100)), "1"));
}

static void a_large_program_loses_only_incidental_probes(G_GNUC_UNUSED void **state)
{
	struct governor governor = for_slow_calls();

	decide(&governor, WHOLE_WINDOW, LOADS(LOAD(1, 50000), LOAD(2, 7900, .is_incidental = true)),
	       "");
	decide(&governor, WHOLE_WINDOW, LOADS(LOAD(1, 50000), LOAD(2, 8100, .is_incidental = true)),
	       "2");
	governor_charge_growth(&governor, NOW, 10 * NS_PER_SEC);
	assert_false(governor_pauses_growth(&governor, NOW));
}

/* A USDT event is a load of another source, and never incidental. */
static void usdt_events_share_the_budget_with_uprobes(G_GNUC_UNUSED void **state)
{
	struct governor governor = for_slow_calls();
	struct source usdt, uprobes;

	assert_mutes(LOADS(LOAD(1, 3000, .source = &usdt), LOAD(2, 2000, .source = &uprobes)), "1");
	assert_mutes(LOADS(LOAD(1, 2000, .source = &usdt), LOAD(2, 3000, .source = &uprobes)), "2");
	decide(&governor, WHOLE_WINDOW, LOADS(LOAD(1, 50000, .source = &usdt)), "");
}

/* Growth earns 1% of the time, and can save up 4 s of that, which is 40 ms. */
static void growth_pauses_until_its_cost_is_earned(G_GNUC_UNUSED void **state)
{
	struct governor governor = at_five_percent();

	governor_charge_growth(&governor, NOW, 39 * MS);
	assert_false(governor_pauses_growth(&governor, NOW));
	governor_charge_growth(&governor, NOW, 6 * MS);
	assert_true(governor_pauses_growth(&governor, NOW + 499 * MS));
	assert_false(governor_pauses_growth(&governor, NOW + 501 * MS));
	/* An idle minute saves up no more. */
	governor_charge_growth(&governor, NOW + 60 * NS_PER_SEC, 41 * MS);
	assert_true(governor_pauses_growth(&governor, NOW + 60 * NS_PER_SEC));
}

static void growth_rests_for_a_second_after_muting(G_GNUC_UNUSED void **state)
{
	struct governor governor = at_five_percent();

	decide(&governor, WHOLE_WINDOW, LOADS(LOAD(1, 3000)), "");
	assert_false(governor_pauses_growth(&governor, NOW));
	decide(&governor, WHOLE_WINDOW, LOADS(LOAD(1, 5000)), "1");
	assert_true(governor_pauses_growth(&governor, NOW + NS_PER_SEC - 1));
	assert_false(governor_pauses_growth(&governor, NOW + NS_PER_SEC));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_options_choose_what_may_be_muted),
		cmocka_unit_test(nothing_is_muted_within_the_budget),
		cmocka_unit_test(the_costliest_go_until_half_the_limit_is_left),
		cmocka_unit_test(peers_of_the_costliest_are_judged_at_full_speed),
		cmocka_unit_test(vital_and_muted_probes_count_for_nothing),
		cmocka_unit_test(the_budget_grows_with_the_cpus_in_use),
		cmocka_unit_test(a_window_ends_early_only_over_a_whole_budget),
		cmocka_unit_test(a_large_program_loses_only_incidental_probes),
		cmocka_unit_test(usdt_events_share_the_budget_with_uprobes),
		cmocka_unit_test(growth_pauses_until_its_cost_is_earned),
		cmocka_unit_test(growth_rests_for_a_second_after_muting),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
