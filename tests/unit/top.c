/* The tables of top, from calls with fixed times. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "user/base/units.h"
#include "user/view/model/top_stats.h"
#include "user/view/text/top_table.h"

#define TITLES "     Calls/s       Calls  Total time   Self time   Total p99  Function\n"

static void enter(struct top_stats *stats, int tid, uint64_t ms, const char *name)
{
	top_stats_enter(stats, tid, ms * NS_PER_MS, top_stats_function(stats, name), true);
}

static void leave(struct top_stats *stats, int tid, uint64_t ms)
{
	top_stats_exit(stats, tid, ms * NS_PER_MS, true);
}

static void check(struct top_stats *stats, enum top_period period, uint64_t from_ms, uint64_t to_ms,
		  const char *expected)
{
	AUTO(top_table) struct top_table *table = top_table_new();
	g_autoptr(GString) text = g_string_new(NULL);
	AUTO(output) struct output *output = output_new_string(text);

	table->start_ns = from_ms * NS_PER_MS;
	table->end_ns = to_ms * NS_PER_MS;
	table->is_whole_run = period == TOP_WHOLE_RUN;
	top_stats_take(stats, period, table->end_ns, table);
	top_table_sort(table, TOP_TOTAL);
	top_print_table(output, table);
	output_flush(output);
	assert_string_equal(text->str, expected);
}

static void test_open_calls_and_sleeps_are_shared_out_between_intervals(G_GNUC_UNUSED void **state)
{
	AUTO(top_stats) struct top_stats *stats = top_stats_new();

	top_stats_enter(stats, 1, 0, top_stats_function(stats, "main"), false);
	enter(stats, 1, 100, "f");
	top_stats_switch_out(stats, 1, 300 * NS_PER_MS);
	check(stats, TOP_INTERVAL, 0, 500,
	      "# 0.0 s to 0.5 s\n" TITLES
	      "         0.0           0  500.000 ms  100.000 ms        - us  main\n"
	      "         2.0           1  400.000 ms  200.000 ms        - us  f\n"
	      "         2.0           1  200.000 ms  200.000 ms        - us  linux:schedule\n\n");
	top_stats_switch_in(stats, 1, 600 * NS_PER_MS);
	leave(stats, 1, 650);
	leave(stats, 1, 700);
	check(stats, TOP_INTERVAL, 500, 1000,
	      "# 0.5 s to 1.0 s\n" TITLES
	      "         0.0           0  200.000 ms   50.000 ms        - us  main\n"
	      "         0.0           0  150.000 ms   50.000 ms  550.000 ms  f\n"
	      "         0.0           0  100.000 ms  100.000 ms  300.000 ms  linux:schedule\n\n");
	check(stats, TOP_INTERVAL, 1000, 2000, "# 1.0 s to 2.0 s; no calls\n\n");
	check(stats, TOP_WHOLE_RUN, 0, 2000,
	      "# whole run, 2.0 s\n" TITLES
	      "         0.0           0  700.000 ms  150.000 ms        - us  main\n"
	      "         0.5           1  550.000 ms  250.000 ms  550.000 ms  f\n"
	      "         0.5           1  300.000 ms  300.000 ms  300.000 ms  linux:schedule\n\n");
}

static void test_recursion_counts_once_and_threads_add_up(G_GNUC_UNUSED void **state)
{
	AUTO(top_stats) struct top_stats *stats = top_stats_new();

	enter(stats, 1, 0, "f");
	enter(stats, 2, 5, "f");
	enter(stats, 1, 10, "f");
	leave(stats, 1, 20);
	leave(stats, 1, 30);
	enter(stats, 2, 45, "exit");
	top_stats_end_thread(stats, 2, 900 * NS_PER_MS);
	check(stats, TOP_INTERVAL, 0, 1000,
	      "# 0.0 s to 1.0 s\n" TITLES
	      "         3.0           3   70.000 ms   70.000 ms   30.000 ms  f\n"
	      "         1.0           1    0.000 us    0.000 us        - us  exit\n\n");
}

/* -t passes an entry on only once the call has lasted long enough. */
static void test_a_late_entry_gets_the_sleeps_inside_it(G_GNUC_UNUSED void **state)
{
	AUTO(top_stats) struct top_stats *stats = top_stats_new();

	enter(stats, 1, 0, "main");
	top_stats_switch_out(stats, 1, 20 * NS_PER_MS);
	top_stats_switch_in(stats, 1, 50 * NS_PER_MS);
	enter(stats, 1, 10, "f");
	leave(stats, 1, 60);
	leave(stats, 1, 100);
	check(stats, TOP_INTERVAL, 0, 1000,
	      "# 0.0 s to 1.0 s\n" TITLES
	      "         1.0           1  100.000 ms   50.000 ms  100.000 ms  main\n"
	      "         1.0           1   50.000 ms   20.000 ms   50.000 ms  f\n"
	      "         1.0           1   30.000 ms   30.000 ms   30.000 ms  linux:schedule\n\n");
}

static void wait_for_tracer(struct top_stats *stats, uint64_t from_ms, uint64_t to_ms)
{
	top_stats_wait(stats, 1, from_ms * NS_PER_MS, to_ms * NS_PER_MS);
}

static void test_waits_count_towards_nothing(G_GNUC_UNUSED void **state)
{
	AUTO(top_stats) struct top_stats *stats = top_stats_new();

	enter(stats, 1, 0, "main");
	wait_for_tracer(stats, 10, 110);
	wait_for_tracer(stats, 130, 330);
	/* It comes late, as under -t, and holds the second wait only. */
	enter(stats, 1, 120, "f");
	top_stats_begin_wait(stats, 1, 350 * NS_PER_MS);
	check(stats, TOP_INTERVAL, 0, 500,
	      "# 0.0 s to 0.5 s\n" TITLES
	      "         2.0           1   50.000 ms   20.000 ms        - us  main\n"
	      "         2.0           1   30.000 ms   30.000 ms        - us  f\n\n");
	wait_for_tracer(stats, 350, 600);
	leave(stats, 1, 605);
	leave(stats, 1, 612);
	check(stats, TOP_WHOLE_RUN, 0, 1000,
	      "# whole run, 1.0 s\n" TITLES
	      "         1.0           1   62.000 ms   27.000 ms   62.000 ms  main\n"
	      "         1.0           1   35.000 ms   35.000 ms   35.000 ms  f\n\n");
}

static void test_p99_leaves_out_the_slowest_of_a_hundred(G_GNUC_UNUSED void **state)
{
	AUTO(top_stats) struct top_stats *stats = top_stats_new();
	AUTO(top_table) struct top_table *table = top_table_new();

	for (uint64_t i = 1; i <= 100; i++) {
		enter(stats, 1, i * 1000, "f");
		leave(stats, 1, i * 1000 + (i == 100 ? 900 : i));
	}
	/* Nor does a call whose return was not seen count. */
	enter(stats, 1, 150000, "f");
	top_stats_exit(stats, 1, 160 * NS_PER_SEC, false);
	top_stats_take(stats, TOP_INTERVAL, 200 * NS_PER_SEC, table);
	assert_in_range(g_array_index(table->rows, struct top_row, 0).values[TOP_P99],
			98 * NS_PER_MS, 101 * NS_PER_MS);
}

static void test_losses_and_mutes_are_in_the_status(G_GNUC_UNUSED void **state)
{
	AUTO(top_table) struct top_table *table = top_table_new();
	g_autoptr(GString) text = g_string_new(NULL);
	AUTO(output) struct output *output = output_new_string(text);

	table->end_ns = NS_PER_SEC;
	table->lost_calls = 7;
	table->muted = g_strdup("f, g");
	top_print_status(output, table);
	output_flush(output);
	assert_string_equal(text->str,
			    "0.0 s to 1.0 s; no calls; 7 calls lost; probes muted in f, g");
}

static void test_costs_come_off_self_time_and_the_ranking(G_GNUC_UNUSED void **state)
{
	AUTO(top_stats) struct top_stats *stats = top_stats_new();

	enter(stats, 1, 0, "chatty");
	top_stats_cost(stats, 1, 90 * NS_PER_MS);
	enter(stats, 1, 100, "tiny");
	top_stats_cost(stats, 1, 95 * NS_PER_MS);
	leave(stats, 1, 200);
	leave(stats, 1, 200);
	enter(stats, 1, 200, "heavy");
	top_stats_cost(stats, 1, 10 * NS_PER_MS);
	leave(stats, 1, 250);
	check(stats, TOP_INTERVAL, 0, 1000,
	      "# 0.0 s to 1.0 s; times with * are mostly tracing overhead\n" TITLES
	      "         1.0           1   50.000 ms   40.000 ms   50.000 ms  heavy\n"
	      "         1.0           1  200.000 ms*  10.000 ms  200.000 ms  chatty\n"
	      "         1.0           1  100.000 ms*   5.000 ms  100.000 ms  tiny\n\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_open_calls_and_sleeps_are_shared_out_between_intervals),
		cmocka_unit_test(test_recursion_counts_once_and_threads_add_up),
		cmocka_unit_test(test_a_late_entry_gets_the_sleeps_inside_it),
		cmocka_unit_test(test_waits_count_towards_nothing),
		cmocka_unit_test(test_costs_come_off_self_time_and_the_ranking),
		cmocka_unit_test(test_p99_leaves_out_the_slowest_of_a_hundred),
		cmocka_unit_test(test_losses_and_mutes_are_in_the_status),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
