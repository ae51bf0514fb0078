/* How the reader takes waits for the tracer out of scripted traces with fixed times. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tests/support/filter_words.h"
#include "tests/support/replayed.h"
#include "tests/support/scripted_trace.h"
#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/view/model/task_stats.h"

#define US(ns) ((unsigned)((ns) / NS_PER_US))

/* Of main's 1000 us, 600 are waits. The thread gives up its CPU in the second. */
static const char waiting[] = "0 > main\n 50 wait 150\n"
			      "150 > quick\n 200 out\n 600 in\n 160 wait 660\n 670 <\n"
			      "700 > slow\n 750 out\n 850 in\n 900 <\n 1000 <";

/* A line "NAME TOTAL SELF OFF_CPU WAITED" for each exit, and "wait FROM-TO" for each wait. */
static char *figures(struct reader *reader)
{
	GString *text = g_string_new(NULL);
	struct event event;

	while (reader_next(reader, &event)) {
		unsigned now = US(event.time - SCRIPT_EPOCH_NS);

		if (event.kind == EVENT_WAIT)
			g_string_append_printf(text, "wait %u-%u\n", now - US(event.waited_ns),
					       now);
		else if (event.kind == EVENT_EXIT)
			g_string_append_printf(text, "%s %u %u %u %u%s\n", event.function->name,
					       US(event.total_ns), US(event.self_ns),
					       US(event.off_cpu_ns), US(event.waited_ns),
					       event.marks & MARK_ENTERED_EARLIER ? " earlier"
										  : "");
	}
	must_succeed(reader_take_error(reader));
	return g_string_free(text, FALSE);
}

static void assert_figures(const char *script, const char *expected, struct replay_request request)
{
	AUTO(scripted_trace) struct scripted_trace *trace = scripted_trace_new(script);
	g_autoptr(GArray) specs = request.filter.specs = filter_specs_from(request.patterns);
	AUTO(reader) struct reader *reader = NULL;

	must_succeed(
		reader_new(scripted_trace_path(trace), &request.filter, &request.reader, &reader));
	g_autofree char *text = figures(reader);

	assert_string_equal(text, expected);
}

#define ASSERT_FIGURES(script, expected, ...) \
	assert_figures(script, expected, (struct replay_request){ __VA_ARGS__ })

static void waits_are_in_no_total_self_or_off_cpu_time(G_GNUC_UNUSED void **state)
{
	ASSERT_FIGURES(waiting,
		       "wait 50-150\nwait 160-660\nquick 20 20 0 500\n"
		       "linux:schedule 100 100 100 0\nslow 200 100 100 0\nmain 400 180 100 600\n",
		       .patterns = NULL);
}

static void a_wait_keeps_no_call_past_a_threshold(G_GNUC_UNUSED void **state)
{
	ASSERT_FIGURES(waiting,
		       "wait 50-150\nwait 160-660\nslow 200 200 100 0\nmain 400 200 100 600\n",
		       .filter.min_time_ns = 101 * NS_PER_US);
	ASSERT_FIGURES(waiting, "", .filter.min_time_ns = 401 * NS_PER_US);
	ASSERT_FIGURES(waiting, "wait 160-660\nquick 20 20 0 500\n",
		       .patterns = "F:quick@time=20us");
	ASSERT_FIGURES(waiting, "", .patterns = "F:quick@time=21us");
}

static void a_wait_is_shown_only_inside_a_call_that_is(G_GNUC_UNUSED void **state)
{
	ASSERT_FIGURES(waiting, "slow 200 100 100 0\n", .patterns = "F:slow",
		       .filter.no_sched = true);
	ASSERT_FIGURES(waiting, "wait 50-150\nwait 160-660\nmain 400 180 100 600\n",
		       .filter.depth = 1);
}

static void a_time_range_cuts_a_wait(G_GNUC_UNUSED void **state)
{
	ASSERT_FIGURES(waiting, "wait 100-150\nwait 160-300\nquick 10 10 0 140\nmain 10 0 0 190\n",
		       .reader.time_range = "100us~300us");
}

static void switches_that_cross_a_wait_count_only_outside_it(G_GNUC_UNUSED void **state)
{
	ASSERT_FIGURES("0 > f\n 10 out\n 20 in\n 10 wait 20\n 20 <", "wait 10-20\nf 10 10 0 10\n",
		       .patterns = NULL);
	ASSERT_FIGURES("0 > f\n 12 out\n 10 wait 20\n 27 in\n 30 <",
		       "wait 10-20\nlinux:schedule (pre-empted) 7 7 7 0\nf 20 13 7 10\n",
		       .patterns = NULL);
	ASSERT_FIGURES("0 > f\n 12 out\n 10 wait 20\n 27 in\n 30 <", "wait 10-20\nf 20 20 7 10\n",
		       .filter.min_time_ns = 8 * NS_PER_US);
	ASSERT_FIGURES("0 > f\n 7 out\n 15 in\n 10 wait 20\n 30 <",
		       "wait 10-15\nlinux:schedule 3 3 3 5\nwait 15-20\nf 20 17 3 10\n",
		       .patterns = NULL);
}

static void overlaps_count_once(G_GNUC_UNUSED void **state)
{
	ASSERT_FIGURES("0 > f\n 10 wait 20\n 15 wait 25\n 16 wait 18\n 30 <",
		       "wait 10-20\nwait 20-25\nf 15 15 0 15\n", .patterns = NULL);
	ASSERT_FIGURES("0 > f\n 14 > g\n 10 wait 20\n 23 <\n 30 <",
		       "wait 10-14\nwait 14-20\ng 3 3 0 6\nf 20 17 0 10\n", .patterns = NULL);
}

static void one_threads_wait_is_not_anothers(G_GNUC_UNUSED void **state)
{
	ASSERT_FIGURES(
		"0 > f\n 10 wait 20\n 30 <\n thread 101\n 5 > g\n 15 <\n 16 > h\n 18 wait 40",
		"g 10 10 0 0\nwait 10-20\nf 20 20 0 10\nwait 18-40\nh 2 2 0 22\n",
		.patterns = NULL);
}

/* It reveals the calls of a thread that does nothing at that moment, too. */
static void trace_on_times_every_threads_calls_from_the_switch(G_GNUC_UNUSED void **state)
{
	ASSERT_FIGURES("0 > f\n 10 wait 30\n 50 <\n thread 101\n 5 > g\n 20 > on\n 21 <\n 25 <",
		       "on 1 1 0 0\ng 5 4 0 0 earlier\nwait 20-30\nf 20 20 0 10 earlier\n",
		       .patterns = "T:on@trace_on", .filter.start_disabled = true);
}

static void replay_shows_waits_only_in_their_column(G_GNUC_UNUSED void **state)
{
	AUTO(scripted_trace) struct scripted_trace *trace = scripted_trace_new(waiting);
	g_autofree char *text = replayed(scripted_trace_path(trace),
					 (struct replay_request){ .view.fields = "duration,wait" });

	assert_string_equal(text, "# DURATION    WAITED     FUNCTION\n"
				  "                       | main() {\n"
				  "  20.000 us 500.000 us |   quick();\n"
				  "                       |   slow() {\n"
				  " 100.000 us            |     /* linux:schedule */\n"
				  " 200.000 us            |   } /* slow */\n"
				  " 400.000 us 600.000 us | } /* main */\n");
}

static void a_tasks_totals_leave_out_waits(G_GNUC_UNUSED void **state)
{
	AUTO(scripted_trace)
	struct scripted_trace *trace =
		scripted_trace_new("0 > f\n 1 wait 11\n 12 <\n 20 > f\n 21 wait 41\n 43 <");
	g_autoptr(GArray) rows = ARRAY_NEW(struct task_row);
	AUTO(reader) struct reader *reader = NULL;
	struct event event;

	must_succeed(reader_new(scripted_trace_path(trace), &(struct filter_options){ 0 },
				&(struct reader_options){ 0 }, &reader));
	while (reader_next(reader, &event))
		task_stats_add(rows, &event);
	const struct task_row *row = task_stats_row(rows, reader_task(reader, 0));

	assert_int_equal(row->calls, 2);
	assert_int_equal(row->total_ns, 5 * NS_PER_US);
	assert_int_equal(row->last_time - row->first_time, 13 * NS_PER_US);
}

struct recorder {
	struct scripted_trace *trace;
	unsigned ticks;
};

/* The first wait reaches the disk after the reader has passed its start. */
static uint64_t record_more(void *context)
{
	static const char *const scripts[] = { "1 > f", "5 wait 15\n 16 > g",
					       "21 wait 25\n 26 <\n 27 <" };
	struct recorder *recorder = context;

	scripted_trace_add(recorder->trace, scripts[recorder->ticks++]);
	return recorder->ticks == G_N_ELEMENTS(scripts)
		       ? UINT64_MAX
		       : SCRIPT_EPOCH_NS + recorder->ticks * (10 * NS_PER_US);
}

static void a_follower_gets_waits_as_they_are_written(G_GNUC_UNUSED void **state)
{
	AUTO(scripted_trace) struct scripted_trace *trace = scripted_trace_new("");
	struct trace_follower follower = { record_more, &(struct recorder){ trace, 0 } };
	AUTO(reader) struct reader *reader = NULL;

	must_succeed(reader_new(scripted_trace_path(trace), &(struct filter_options){ 0 },
				&(struct reader_options){ .follower = &follower }, &reader));
	g_autofree char *text = figures(reader);

	assert_string_equal(text, "wait 5-15\nwait 21-25\ng 6 6 0 4\nf 12 6 0 14\n");
}

static void a_wait_that_ends_before_it_begins_is_an_error(G_GNUC_UNUSED void **state)
{
	AUTO(scripted_trace)
	struct scripted_trace *trace = scripted_trace_new("0 > f\n 9 wait 5\n 10 <");
	g_autofree char *text = replayed(scripted_trace_path(trace), (struct replay_request){ 0 });

	assert_non_null(strstr(text, "error: "));
	assert_non_null(strstr(text, "100.waits"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(waits_are_in_no_total_self_or_off_cpu_time),
		cmocka_unit_test(a_wait_keeps_no_call_past_a_threshold),
		cmocka_unit_test(a_wait_is_shown_only_inside_a_call_that_is),
		cmocka_unit_test(a_time_range_cuts_a_wait),
		cmocka_unit_test(switches_that_cross_a_wait_count_only_outside_it),
		cmocka_unit_test(overlaps_count_once),
		cmocka_unit_test(one_threads_wait_is_not_anothers),
		cmocka_unit_test(trace_on_times_every_threads_calls_from_the_switch),
		cmocka_unit_test(replay_shows_waits_only_in_their_column),
		cmocka_unit_test(a_tasks_totals_leave_out_waits),
		cmocka_unit_test(a_follower_gets_waits_as_they_are_written),
		cmocka_unit_test(a_wait_that_ends_before_it_begins_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
