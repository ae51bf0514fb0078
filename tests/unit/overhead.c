/* How the cost of tracing comes out of self time, and how views flag a total that is mostly that.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tests/support/replayed.h"
#include "tests/support/scripted_trace.h"
#include "user/base/units.h"
#include "user/view/model/overhead.h"
#include "user/view/text/graph.h"
#include "user/view/text/report.h"

#define LEGEND "# " OVERHEAD_LEGEND "\n"
#define OPTIONS(...) (&(struct report_options){ __VA_ARGS__ })
#define NO_FILTER ((struct filter_options){ 0 })

/* Each record costs 10 us. */
static const char nested[] = "cost 20\n0 > main\n100 > f\n150 > g\n180 <\n200 <\n300 <\n";

static const char chatty[] = "cost 20\n0 > main\n20 > chatty\n"
			     "30 > tiny\n40 <\n50 > tiny\n60 <\n72 <\n"
			     "90 > heavy\n120 <\n200 <\n";

/* Lists each exit as "NAME TOTAL SELF OVERHEAD", in microseconds. */
static char *exits_of(const struct scripted_trace *trace, struct filter_options filter,
		      const struct trace_follower *follower)
{
	GString *text = g_string_new(NULL);
	AUTO(reader) struct reader *reader = NULL;
	struct event event;

	must_succeed(reader_new(scripted_trace_path(trace), &filter,
				&(struct reader_options){ .follower = follower }, &reader));
	while (reader_next(reader, &event)) {
		if (event.kind == EVENT_EXIT)
			g_string_append_printf(text, "%s %g %g %g; ", event.function->name,
					       event.total_ns / 1e3, event.self_ns / 1e3,
					       event.overhead_ns / 1e3);
	}
	must_succeed(reader_take_error(reader));
	return g_string_free(text, FALSE);
}

static void check_exits(const char *script, struct filter_options filter, const char *expected)
{
	AUTO(scripted_trace) struct scripted_trace *trace = scripted_trace_new(script);
	g_autofree char *text = exits_of(trace, filter, NULL);

	assert_string_equal(text, expected);
}

static void a_cost_comes_off_the_innermost_call(G_GNUC_UNUSED void **state)
{
	check_exits(nested, NO_FILTER, "g 30 20 10; f 100 50 30; main 300 180 50; ");
	check_exits("cost 20\n0 > f\n20 out\n70 in\n100 <\n", NO_FILTER,
		    "linux:schedule 50 50 0; f 100 40 10; ");
}

static void one_hit_is_paid_for_once(G_GNUC_UNUSED void **state)
{
	check_exits("cost 20\n0 > main\n50 > f\n80 <\n80 > f\n110 <\n110 <\n", NO_FILTER,
		    "f 30 20 10; f 30 20 10; main 110 40 30; ");
}

static void hidden_calls_hand_their_cost_up(G_GNUC_UNUSED void **state)
{
	check_exits(nested, (struct filter_options){ .depth = 1 }, "main 300 180 50; ");
	check_exits(nested, (struct filter_options){ .min_time_ns = 40 * NS_PER_US },
		    "f 100 70 30; main 300 180 50; ");
	check_exits(nested, (struct filter_options){ .min_size = 20 }, "main 300 250 50; ");
}

static void a_cost_that_does_not_fit_goes_to_the_other_side(G_GNUC_UNUSED void **state)
{
	check_exits("cost 20\n0 > loop\n14 > f\n20 <\n34 > f\n40 <\n50 <\n", NO_FILTER,
		    "f 6 0 6; f 6 0 6; loop 50 0 50; ");
	check_exits("cost 20\n0 > loop\n6 > f\n20 <\n26 > f\n40 <\n50 <\n", NO_FILTER,
		    "f 14 0 14; f 14 0 14; loop 50 0 50; ");
	/* To clamp each call by itself would leave 3 us in f. */
	check_exits("cost 20\n0 > loop\n10 > f\n17 <\n27 > f\n40 <\n50 <\n", NO_FILTER,
		    "f 7 0 7; f 13 0 13; loop 50 0 50; ");
}

static void too_high_an_estimate_spares_other_functions(G_GNUC_UNUSED void **state)
{
	check_exits("cost 20\n0 > main\n100 > loop\n101 > f\n102 <\n103 > f\n104 <\n"
		    "105 > g\n205 <\n206 <\n300 <\n",
		    NO_FILTER, "f 1 0 1; f 1 0 1; g 100 80 20; loop 106 0 26; main 300 164 56; ");
}

static void the_side_file_overrides_single_records(G_GNUC_UNUSED void **state)
{
	AUTO(scripted_trace) struct scripted_trace *trace = scripted_trace_new(nested);

	scripted_trace_add_cost(trace, SCRIPT_PID, 1, 70 * NS_PER_US);
	scripted_trace_add_cost(trace, SCRIPT_PID, 3, 0);
	g_autofree char *text = exits_of(trace, NO_FILTER, NULL);

	assert_string_equal(text, "g 30 30 0; f 100 50 20; main 300 120 100; ");
}

struct growing {
	struct scripted_trace *trace;
	unsigned ticks;
};

static uint64_t grow(void *context)
{
	struct growing *growing = context;

	if (!growing->ticks++)
		return SCRIPT_EPOCH_NS + 150 * NS_PER_US;
	scripted_trace_add_cost(growing->trace, SCRIPT_PID, 4, 25 * NS_PER_US);
	scripted_trace_add(growing->trace, "200 > g\n230 <\n300 <\n");
	return UINT64_MAX;
}

static void a_live_reader_picks_up_new_costs(G_GNUC_UNUSED void **state)
{
	AUTO(scripted_trace)
	struct scripted_trace *trace = scripted_trace_new("cost 20\n0 > main\n100 > f\n130 <\n");
	struct growing growing = { .trace = trace };
	g_autofree char *text =
		exits_of(trace, NO_FILTER, &(struct trace_follower){ grow, &growing });

	assert_string_equal(text, "f 30 20 10; g 30 5 25; main 300 210 65; ");
}

static void an_absurd_cost_is_damage(G_GNUC_UNUSED void **state)
{
	AUTO(scripted_trace) struct scripted_trace *trace = scripted_trace_new(nested);

	scripted_trace_add_cost(trace, SCRIPT_PID, 1, UINT64_MAX);
	g_autofree char *text = replayed(scripted_trace_path(trace), (struct replay_request){ 0 });

	assert_non_null(strstr(text, "100.costs is corrupt: there is no record at byte 16"));
}

static void replay_flags_long_calls_in_the_duration_column(G_GNUC_UNUSED void **state)
{
	AUTO(scripted_trace)
	struct scripted_trace *trace =
		scripted_trace_new("cost 10\n0 > main\n50 > f\n55 > g\n61 <\n68 <\n100 <\n");
	g_autofree char *text = replayed(scripted_trace_path(trace), (struct replay_request){ 0 });
	g_autofree char *bare = replayed(scripted_trace_path(trace),
					 (struct replay_request){ .view.fields = "tid" });

	assert_string_equal(text, "# DURATION     TID     FUNCTION\n"
				  "            [   100] | main() {\n"
				  "            [   100] |   f() {\n"
				  "   6.000 us [   100] |     g();\n"
				  "  18.000 us*[   100] |   } /* f */\n"
				  " 100.000 us [   100] | } /* main */\n" LEGEND);
	assert_null(strstr(bare, "*["));
	assert_null(strstr(bare, LEGEND));
}

static void check_summary(const char *script, bool as_graph, const struct report_options *options,
			  const char *ending)
{
	AUTO(scripted_trace) struct scripted_trace *trace = scripted_trace_new(script);
	struct trace_source source = { .directory = scripted_trace_path(trace) };
	AUTO(report) struct report *report = NULL;
	AUTO(graph) struct graph *graph = NULL;
	g_autoptr(GString) text = g_string_new(NULL);
	AUTO(output) struct output *output = output_new_string(text);

	if (as_graph) {
		must_succeed(graph_new(&source, options, NULL, &graph));
		graph_print(graph, output);
	} else {
		must_succeed(report_new(&source, options, &report));
		report_print(report, output);
	}
	output_flush(output);
	assert_string_equal(text->str + text->len - MIN(text->len, strlen(ending)), ending);
}

static void report_flags_totals_and_ranks_without_the_overhead(G_GNUC_UNUSED void **state)
{
	check_summary(chatty, false, OPTIONS(0),
		      "  200.000 us   88.000 us           1  main\n"
		      "   30.000 us   20.000 us           1  heavy\n"
		      "   52.000 us*   2.000 us           1  chatty\n"
		      "   20.000 us*   0.000 us           2  tiny\n" LEGEND);
	check_summary(chatty, false, OPTIONS(.fields = "call"), "           2  tiny\n");
	check_summary(chatty, false,
		      OPTIONS(.fields = "total,overhead", .format = REPORT_FORMAT_CSV),
		      "function,total_ns,overhead_ns,place,complete,caveats,mostly_overhead\n"
		      "main,200000,90000,,true,,false\nheavy,30000,10000,,true,,false\n"
		      "chatty,52000,50000,,true,,true\ntiny,20000,20000,,true,,true\n");
	check_summary("cost 20\n0 > f\n12 <\n", false, OPTIONS(.by_task = true),
		      "   12.000 us*   2.000 us     100           1  app             \n" LEGEND);
}

static void a_diff_flags_a_total_of_either_trace(G_GNUC_UNUSED void **state)
{
	AUTO(scripted_trace)
	struct scripted_trace *other = scripted_trace_new("cost 20\n0 > f\n12 <\n");
	struct report_options options = { .fields = "total",
					  .diff_directory = scripted_trace_path(other) };

	check_summary("0 > f\n2 <\n", false, &options, "+10.000 us*  f\n" LEGEND);
	options.format = REPORT_FORMAT_CSV;
	check_summary("0 > f\n2 <\n", false, &options,
		      ",base_mostly_overhead,other_mostly_overhead\n"
		      "f,2000,12000,10000,,true,,false,true\n");
}

static void graph_keeps_its_tree_aligned(G_GNUC_UNUSED void **state)
{
	const char *script = "cost 20\n0 > main\n50 > f\n60 > g\n70 <2\n82 <\n200 <\n";

	check_summary(script, true, OPTIONS(0),
		      "  200.000 us : (1) main\n"
		      "   32.000 us*: (1) f\n"
		      "  10.000 us*!: (1) g\n\n" LEGEND);
	check_summary(script, true, OPTIONS(.fields = "total,self"),
		      "   32.000 us*   2.000 us : (1) f\n"
		      "   10.000 us*   0.000 us!: (1) g\n\n" LEGEND);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cost_comes_off_the_innermost_call),
		cmocka_unit_test(one_hit_is_paid_for_once),
		cmocka_unit_test(hidden_calls_hand_their_cost_up),
		cmocka_unit_test(a_cost_that_does_not_fit_goes_to_the_other_side),
		cmocka_unit_test(too_high_an_estimate_spares_other_functions),
		cmocka_unit_test(the_side_file_overrides_single_records),
		cmocka_unit_test(a_live_reader_picks_up_new_costs),
		cmocka_unit_test(an_absurd_cost_is_damage),
		cmocka_unit_test(replay_flags_long_calls_in_the_duration_column),
		cmocka_unit_test(report_flags_totals_and_ranks_without_the_overhead),
		cmocka_unit_test(a_diff_flags_a_total_of_either_trace),
		cmocka_unit_test(graph_keeps_its_tree_aligned),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
