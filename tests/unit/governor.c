/* The governor's decisions, from made-up counts and times. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "user/record/overhead/governor.h"

#define MS NS_PER_MS
#define START (1000 * NS_PER_SEC)
#define MAX_SITES 8
#define CHILD(percent, level)                                           \
	{                                                               \
		.share = (percent) / 100.0, .load = {.depth = (level) } \
	}
#define ROOT(percent)                                                     \
	{                                                                 \
		.share = (percent) / 100.0, .load = {.rank = RANK_NAMED } \
	}
#define TRIGGER(percent, ms)                                                                       \
	{                                                                                          \
		.share = (percent) / 100.0, .load = {.rank = RANK_TRIGGER, .trigger_ns = (ms)*MS } \
	}

/* A probe that costs a share of the time while it is in, and the target is fully busy. */
struct made_up_probe {
	double share;
	struct probe_load load;
	uint64_t watched_ns;
	uint64_t out_since;
	uint64_t longest_gap_ns;
	unsigned mutings;
};

struct simulation {
	struct governor governor;
	struct made_up_probe sites[MAX_SITES];
	double activity;
	double cpus;
	double fixed_share;
	struct period period;
	uint64_t cost_ns;
	uint64_t elapsed_ns;
	double named_share;
};

static struct simulation simulate(struct record_options options, const struct made_up_probe *sites,
				  size_t count)
{
	struct simulation run = { governor_for(&options, MS, 0), .activity = 1, .cpus = 1,
				  .period.end = START };

	for (size_t i = 0; i < count; i++) {
		run.sites[i] = sites[i];
		run.sites[i].load.id = i;
		run.sites[i].load.group = sites[i].load.rank ? &sites[i] : NULL;
	}
	return run;
}

static void simulation_clear(struct simulation *run)
{
	governor_clear(&run->governor);
}

#define SIMULATION(name, percent, ...)                                                 \
	const struct made_up_probe name##_sites[] = { __VA_ARGS__ };                   \
	__attribute__((cleanup(simulation_clear))) struct simulation name =            \
		simulate((struct record_options){ .max_overhead_percent = (percent) }, \
			 name##_sites, G_N_ELEMENTS(name##_sites))

static void apply(struct simulation *run, GArray *loads, bool is_muted, bool is_windowed)
{
	ARRAY_FOREACH (const struct probe_load, load, loads) {
		struct made_up_probe *site = &run->sites[load->id];

		if (site->load.is_muted && !is_muted)
			site->longest_gap_ns =
				MAX(site->longest_gap_ns, run->period.end - site->out_since);
		site->out_since = run->period.end;
		site->mutings += is_muted;
		site->load.is_muted = is_muted;
		site->load.is_windowed = is_windowed;
	}
}

static void step(struct simulation *run)
{
	g_autoptr(GArray) loads = ARRAY_NEW(struct probe_load);

	run->elapsed_ns += MS;
	run->period.end += MS;
	run->period.elapsed_ns += MS;
	run->period.cpu_ns += run->activity * run->cpus * MS;
	run->period.fixed_ns += run->fixed_share * MS;
	for (struct made_up_probe *site = run->sites; site->share; site++) {
		uint64_t cost_ns = site->load.is_muted ? 0 : site->share * run->activity * MS;

		site->watched_ns += site->load.is_muted ? 0 : MS;
		site->load.cost_ns += cost_ns;
		run->cost_ns += cost_ns;
		if (site->load.cost_ns)
			g_array_append_val(loads, site->load);
	}
	struct verdict verdict = governor_decide(&run->governor, run->period, loads);

	apply(run, verdict.muted, true, false);
	apply(run, verdict.windowed, true, true);
	apply(run, verdict.paused, true, true);
	apply(run, verdict.restored, false, false);
	apply(run, verdict.resumed, false, true);
	run->named_share = MAX(run->named_share, verdict.named_share);
	if (verdict.ends_period) {
		run->period = (struct period){ .end = run->period.end };
		for (struct made_up_probe *site = run->sites; site->share; site++)
			site->load.cost_ns = 0;
	}
	verdict_clear(&verdict);
}

/* Returns a letter for each site: in, muted or windowed. It is valid until the next call. */
static const char *run_for(struct simulation *run, unsigned ms)
{
	static char states[MAX_SITES + 1];
	char *state = states;

	while (ms--)
		step(run);
	for (const struct made_up_probe *site = run->sites; site->share; site++)
		*state++ = site->load.is_windowed ? 'w' : site->load.is_muted ? 'm' : 'i';
	*state = '\0';
	return states;
}

static enum muting muting_for(struct record_options options, uint64_t min_time_ns, unsigned actions)
{
	struct governor governor = governor_for(&options, min_time_ns, actions);

	governor_clear(&governor);
	return governor.muting;
}

static void the_options_choose_what_may_be_muted(G_GNUC_UNUSED void **state)
{
	g_autoptr(GArray) pids = ARRAY_NEW(int);
	struct record_options launched = { 0 }, attached = { .pids = pids };
	struct record_options off = { .pids = pids, .max_overhead_percent = OVERHEAD_OFF };

	assert_int_equal(muting_for(attached, 0, 0), MUTING_ANYWHERE);
	assert_int_equal(muting_for(off, MS, 0), NO_MUTING);
	assert_int_equal(muting_for(launched, MS - 1, 0), NO_MUTING);
	assert_int_equal(muting_for(launched, MS, ACTION_FILTER), NO_MUTING);
	assert_int_equal(muting_for(launched, MS, ACTION_PATCH), NO_MUTING);
	assert_int_equal(muting_for(launched, MS, 0), MUTING_IN_LARGE_PROGRAMS);
}

static void nothing_is_muted_within_the_budget(G_GNUC_UNUSED void **state)
{
	SIMULATION(run, 5, CHILD(1.2, 1), ROOT(1));

	assert_string_equal(run_for(&run, 10000), "ii");
}

static void a_short_burst_is_forgiven_and_a_lasting_load_is_not(G_GNUC_UNUSED void **state)
{
	SIMULATION(run, 5, CHILD(50, 1));

	assert_string_equal(run_for(&run, 12), "i");
	run.activity = 0.01;
	assert_string_equal(run_for(&run, 1000), "i");
	run.activity = 1;
	assert_string_equal(run_for(&run, 30), "m");
}

static void bursts_that_keep_coming_are_not_forgiven(G_GNUC_UNUSED void **state)
{
	SIMULATION(run, 5, CHILD(6, 1));

	for (int burst = 0; burst < 5; burst++) {
		run.activity = 1;
		run_for(&run, 200);
		run.activity = 0.001;
		run_for(&run, 200);
	}
	assert_int_not_equal(run.sites[0].mutings, 0);
}

static void the_deepest_and_hottest_children_go_first(G_GNUC_UNUSED void **state)
{
	SIMULATION(by_depth, 5, CHILD(0.95, 2), CHILD(0.95, 4), CHILD(0.95, 3));
	SIMULATION(by_cost, 5, CHILD(0.5, 3), CHILD(20, 2), CHILD(0.01, 9));

	assert_string_equal(run_for(&by_depth, 3000), "imm");
	assert_string_equal(run_for(&by_cost, 500), "imi");
}

static void children_go_before_a_root_that_costs_more(G_GNUC_UNUSED void **state)
{
	SIMULATION(run, 5, ROOT(2), CHILD(1, 2), CHILD(1, 2), CHILD(0.01, 3));

	assert_string_equal(run_for(&run, 1500), "immi");
	assert_int_equal(run.sites[0].mutings, 0);
}

static void a_hot_root_is_watched_in_windows_within_the_limit(G_GNUC_UNUSED void **state)
{
	SIMULATION(run, 5, ROOT(25), ROOT(0.01));

	assert_string_equal(run_for(&run, 20000), "wi");
	assert_in_range(run.cost_ns, 0.015 * run.elapsed_ns, 0.025 * run.elapsed_ns);
	assert_in_range(run.sites[0].watched_ns, 0.06 * run.elapsed_ns, 0.1 * run.elapsed_ns);
	assert_in_range(run.sites[0].longest_gap_ns, 80 * MS, 150 * MS);
}

static void the_overhead_that_is_suggested_keeps_the_root(G_GNUC_UNUSED void **state)
{
	SIMULATION(first, 5, ROOT(25));

	run_for(&first, 1000);
	SIMULATION(second, governor_percent_for(first.named_share), ROOT(25));

	assert_string_equal(run_for(&second, 10000), "i");
}

static void a_trigger_goes_last_and_its_gaps_are_shorter_than_its_calls(G_GNUC_UNUSED void **state)
{
	SIMULATION(fits, 5, TRIGGER(3.8, 100), ROOT(2), CHILD(2, 2));
	SIMULATION(too_hot, 5, TRIGGER(20, 100), ROOT(20));

	run_for(&fits, 5000);
	assert_int_equal(fits.sites[0].mutings, 0);
	assert_string_equal(run_for(&too_hot, 5000), "wm");
	assert_in_range(too_hot.sites[0].longest_gap_ns, 10 * MS, 50 * MS);
}

static void a_late_window_does_not_stretch_a_triggers_gap(G_GNUC_UNUSED void **state)
{
	SIMULATION(run, 5, TRIGGER(10, 100));

	while (*run_for(&run, 1) != 'w' || run.sites[0].load.is_muted)
		continue;
	run.sites[0].load.cost_ns += 20 * MS;
	run_for(&run, 3000);
	assert_in_range(run.sites[0].longest_gap_ns, 30 * MS, 50 * MS);
}

static void all_comes_back_when_the_load_falls(G_GNUC_UNUSED void **state)
{
	SIMULATION(run, 5, ROOT(25), CHILD(40, 2), CHILD(10, 3));

	assert_string_equal(run_for(&run, 3000), "wmm");
	run.activity = 0.005;
	assert_string_equal(run_for(&run, 5000), "iii");
}

static void trials_grow_rarer_while_the_load_lasts(G_GNUC_UNUSED void **state)
{
	SIMULATION(run, 5, CHILD(60, 1));

	assert_string_equal(run_for(&run, 120000), "m");
	assert_in_range(run.sites[0].mutings, 3, 6);
	assert_in_range(run.cost_ns, 0, 0.001 * run.elapsed_ns);
	/* The target is as busy as before, in other code. */
	run.sites[0].share = 0.001;
	assert_string_equal(run_for(&run, 70000), "i");
}

static void samples_and_cpus_change_the_budget(G_GNUC_UNUSED void **state)
{
	SIMULATION(sampled, 5, CHILD(2, 1));
	SIMULATION(parallel, 5, CHILD(8, 1));

	sampled.fixed_share = 0.02;
	assert_string_equal(run_for(&sampled, 1000), "m");
	parallel.cpus = 4;
	assert_string_equal(run_for(&parallel, 5000), "i");
}

static void a_target_with_time_to_spare_may_spend_more(G_GNUC_UNUSED void **state)
{
	SIMULATION(busy, 5, CHILD(4, 1));
	SIMULATION(idle, 5, CHILD(40, 1));

	assert_string_equal(run_for(&busy, 2000), "m");
	idle.activity = 0.1;
	assert_string_equal(run_for(&idle, 10000), "i");
}

static void a_vital_probe_stays(G_GNUC_UNUSED void **state)
{
	SIMULATION(run, 5, CHILD(50, 1), CHILD(2, 1));

	run.sites[0].load.is_vital = true;
	assert_string_equal(run_for(&run, 2000), "ii");
}

static void a_large_program_loses_only_incidental_probes_and_for_good(G_GNUC_UNUSED void **state)
{
	SIMULATION(run, OVERHEAD_DEFAULT, CHILD(50, 1), CHILD(30, 1));

	run.sites[1].load.is_incidental = true;
	assert_string_equal(run_for(&run, 500), "im");
	run.activity = 0.001;
	assert_string_equal(run_for(&run, 10000), "im");
	governor_charge_growth(&run.governor, START, 10 * NS_PER_SEC);
	assert_int_equal(governor_growth(&run.governor, START), GROWTH_ALLOWED);
}

/* Growth earns 1% of the time, and can save up 4 s of that, which is 40 ms. */
static void growth_pauses_until_its_cost_is_earned(G_GNUC_UNUSED void **state)
{
	SIMULATION(run, 5, CHILD(1, 1));
	struct governor *governor = &run.governor;

	governor_charge_growth(governor, START, 29 * MS);
	assert_int_equal(governor_growth(governor, START), GROWTH_ALLOWED);
	governor_charge_growth(governor, START, 10 * MS);
	assert_int_equal(governor_growth(governor, START), GROWTH_FOR_ROOTS);
	governor_charge_growth(governor, START, 6 * MS);
	assert_int_equal(governor_growth(governor, START + 499 * MS), GROWTH_PAUSED);
	assert_int_equal(governor_growth(governor, START + 1501 * MS), GROWTH_ALLOWED);
	/* An idle minute saves up no more. */
	governor_charge_growth(governor, START + 60 * NS_PER_SEC, 41 * MS);
	assert_int_equal(governor_growth(governor, START + 60 * NS_PER_SEC), GROWTH_PAUSED);
}

static void only_roots_grow_the_plan_for_a_second_after_muting(G_GNUC_UNUSED void **state)
{
	SIMULATION(run, 5, CHILD(50, 1));

	run_for(&run, 900);
	assert_int_equal(governor_growth(&run.governor, run.period.end), GROWTH_FOR_ROOTS);
	run_for(&run, 200);
	assert_int_equal(governor_growth(&run.governor, run.period.end), GROWTH_WITHOUT_WAITS);
	run.activity = 0.5;
	run_for(&run, 1300);
	assert_int_equal(governor_growth(&run.governor, run.period.end), GROWTH_ALLOWED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_options_choose_what_may_be_muted),
		cmocka_unit_test(nothing_is_muted_within_the_budget),
		cmocka_unit_test(a_short_burst_is_forgiven_and_a_lasting_load_is_not),
		cmocka_unit_test(bursts_that_keep_coming_are_not_forgiven),
		cmocka_unit_test(the_deepest_and_hottest_children_go_first),
		cmocka_unit_test(children_go_before_a_root_that_costs_more),
		cmocka_unit_test(a_hot_root_is_watched_in_windows_within_the_limit),
		cmocka_unit_test(the_overhead_that_is_suggested_keeps_the_root),
		cmocka_unit_test(a_trigger_goes_last_and_its_gaps_are_shorter_than_its_calls),
		cmocka_unit_test(a_late_window_does_not_stretch_a_triggers_gap),
		cmocka_unit_test(all_comes_back_when_the_load_falls),
		cmocka_unit_test(trials_grow_rarer_while_the_load_lasts),
		cmocka_unit_test(samples_and_cpus_change_the_budget),
		cmocka_unit_test(a_target_with_time_to_spare_may_spend_more),
		cmocka_unit_test(a_vital_probe_stays),
		cmocka_unit_test(a_large_program_loses_only_incidental_probes_and_for_good),
		cmocka_unit_test(growth_pauses_until_its_cost_is_earned),
		cmocka_unit_test(only_roots_grow_the_plan_for_a_second_after_muting),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
