/* What the recorder's filter makes of waits for the tracer, and of trace_on and trace_off. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <inttypes.h>

#include "user/calls/call_filter.h"

/* Functions are named by a letter. A call is written "a(10 ... )20", with its times and marks. */
static struct world {
	struct function functions[128];
	struct selection selections[128];
	char names[128][2];
	struct filter_options options;
	struct selector *selector;
	struct filter_state state;
	struct call_filter *first, *second;
	GString *text;
} world;

static void write_marks(unsigned marks, uint64_t cost_ns)
{
	if (cost_ns)
		g_string_append_printf(world.text, "$%" PRIu64, cost_ns);
	g_string_append(world.text, marks & MARK_ENTERED_EARLIER ? ":earlier" : "");
	g_string_append(world.text, marks & MARK_CHILDREN_UNSEEN ? ":partial" : "");
}

static void write_entry(G_GNUC_UNUSED void *thread, uint64_t time, struct function *function,
			unsigned marks, uint64_t cost_ns,
			G_GNUC_UNUSED const struct entry_details *details)
{
	g_string_append_printf(world.text, " %s(%" PRIu64, function->name, time);
	write_marks(marks, cost_ns);
}

static void write_exit(G_GNUC_UNUSED void *thread, uint64_t time,
		       G_GNUC_UNUSED struct function *function, unsigned marks, uint64_t cost_ns,
		       G_GNUC_UNUSED bool seen_returning)
{
	g_string_append_printf(world.text, " )%" PRIu64, time);
	write_marks(marks, cost_ns);
}

static void write_snapshot(G_GNUC_UNUSED void *thread,
			   G_GNUC_UNUSED const struct function *function,
			   G_GNUC_UNUSED uint64_t start, G_GNUC_UNUSED uint64_t end,
			   uint64_t duration_ns)
{
	g_string_append_printf(world.text, " snapshot=%" PRIu64, duration_ns);
}

/* The function + switches tracing on, and - switches it off. */
static void begin(struct filter_options options)
{
	static const struct call_sink sink = { .entry = write_entry,
					       .exit = write_exit,
					       .slow = write_snapshot };

	world = (struct world){ .options = options, .text = g_string_new(NULL) };
	for (size_t i = 0; i < G_N_ELEMENTS(world.functions); i++) {
		world.names[i][0] = (char)i;
		world.functions[i].name = world.names[i];
		world.functions[i].selection = &world.selections[i];
	}
	world.selections['+'].rule.actions = ACTION_TRACE_ON;
	world.selections['-'].rule.actions = ACTION_TRACE_OFF;
	assert_null(selector_new(&world.options, &world.selector));
	world.state = filter_state_initial(&world.options, world.selector, &sink);
	world.first = call_filter_new(&world.state, NULL);
	world.second = call_filter_new(&world.state, NULL);
}

static void expect(const char *text)
{
	assert_string_equal(world.text->str, text);
	call_filter_free(world.first);
	call_filter_free(world.second);
	selector_free(world.selector);
	g_string_free(world.text, TRUE);
}

static void enter(struct call_filter *filter, unsigned char name, uint64_t time)
{
	call_filter_enter(filter, time, &world.functions[name], 0, 0);
}

static void call(struct call_filter *filter, unsigned char name, uint64_t start, uint64_t end)
{
	enter(filter, name, start);
	call_filter_exit(filter, end, 0);
}

static void a_wait_does_not_count_towards_a_threshold(G_GNUC_UNUSED void **state)
{
	begin((struct filter_options){ .min_time_ns = 10 });
	assert_false(call_filter_wait(world.first, 1, 5));
	enter(world.first, 'a', 10);
	assert_true(call_filter_wait(world.first, 12, 100));
	call_filter_exit(world.first, 107, 0);
	enter(world.first, 'b', 200);
	assert_true(call_filter_wait(world.first, 202, 300));
	call_filter_exit(world.first, 308, 0);
	expect(" b(200 )308");
}

static void a_call_does_not_qualify_during_a_wait(G_GNUC_UNUSED void **state)
{
	begin((struct filter_options){ .min_time_ns = 10 });
	enter(world.first, 'a', 10);
	call_filter_begin_wait(world.first, 12);
	assert_false(call_filter_is_inside(world.first));
	call_filter_catch_up(world.first, 50);
	call_filter_wait(world.first, 12, 100);
	assert_true(call_filter_is_inside(world.first));
	call_filter_catch_up(world.first, 90);
	call_filter_exit(world.first, 101, 0);
	expect("");
}

static void the_cost_of_a_call_that_is_left_out_goes_to_the_next_record(G_GNUC_UNUSED void **state)
{
	begin((struct filter_options){ .min_time_ns = 10 });
	call_filter_charge(world.first, 1, 2);
	enter(world.first, 'a', 10);
	call_filter_charge(world.first, 10, 20);
	enter(world.first, 'b', 20);
	call_filter_charge(world.first, 100, 200);
	call_filter_exit(world.first, 21, 0);
	enter(world.first, 'c', 21);
	call_filter_charge(world.first, 1000, 2000);
	call_filter_exit(world.first, 40, 0);
	call_filter_exit(world.first, 40, 0);
	expect(" a(10$1 c(21$132 )40$1200 )40");
}

static void a_wait_fires_no_snapshot(G_GNUC_UNUSED void **state)
{
	begin((struct filter_options){ 0 });
	world.selections['a'].rule = (struct rule){ .actions = ACTION_SNAPSHOT, .snapshot_ns = 10 };
	enter(world.first, 'a', 10);
	call_filter_wait(world.first, 12, 100);
	call_filter_exit(world.first, 107, 0);
	enter(world.first, 'a', 200);
	call_filter_wait(world.first, 202, 300);
	call_filter_exit(world.first, 309, 0);
	expect(" a(10 )107 a(200 )309 snapshot=11");
}

static void trace_on_reveals_its_callers_and_trace_off_marks_them(G_GNUC_UNUSED void **state)
{
	begin((struct filter_options){ 0 });
	enter(world.first, 'm', 1);
	enter(world.first, 'a', 2);
	call(world.first, '-', 3, 4);
	call_filter_exit(world.first, 5, 0);
	enter(world.first, 'b', 6);
	call(world.first, '+', 7, 8);
	call_filter_exit(world.first, 9, 0);
	call_filter_exit(world.first, 10, 0);
	expect(" m(1 a(2 )5:partial b(7:earlier +(7 )8 )9 )10:partial");
}

static void another_threads_calls_count_from_the_switch(G_GNUC_UNUSED void **state)
{
	begin((struct filter_options){ .start_disabled = true });
	enter(world.second, 'a', 1);
	enter(world.second, 'b', 2);
	call(world.first, '+', 10, 11);
	call_filter_exit(world.second, 20, 0);
	call(world.first, '-', 30, 31);
	call_filter_exit(world.second, 40, 0);
	expect(" +(10 )11 a(10:earlier b(10:earlier )20 )40");
}

static void a_threshold_judges_a_revealed_call_by_its_whole_time(G_GNUC_UNUSED void **state)
{
	begin((struct filter_options){ .start_disabled = true, .min_time_ns = 10 });
	enter(world.first, 'a', 1);
	enter(world.first, 'b', 8);
	call(world.first, '+', 9, 10);
	call_filter_exit(world.first, 11, 0);
	call_filter_exit(world.first, 12, 0);
	expect(" a(9:earlier )12");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wait_does_not_count_towards_a_threshold),
		cmocka_unit_test(a_call_does_not_qualify_during_a_wait),
		cmocka_unit_test(a_wait_fires_no_snapshot),
		cmocka_unit_test(the_cost_of_a_call_that_is_left_out_goes_to_the_next_record),
		cmocka_unit_test(trace_on_reveals_its_callers_and_trace_off_marks_them),
		cmocka_unit_test(another_threads_calls_count_from_the_switch),
		cmocka_unit_test(a_threshold_judges_a_revealed_call_by_its_whole_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
