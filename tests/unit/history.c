/* A snapshot must be the end of the trace that a writer without a history makes of the same. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <inttypes.h>

#include "tests/support/scripted_trace.h"
#include "user/base/containers.h"

#define THREADS 3
#define FIRST_TID 100
#define STREAM "test" SIDE_STREAM_SUFFIX

/* The sanitizer has it, but gcc ships no header for it. */
size_t allocated_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes");

struct recorded {
	char *path;
	struct writer *writer;
	struct writer_module *module;
};

static struct recorded begin(uint64_t history_bytes)
{
	struct recorded trace = { .path = g_dir_make_tmp("bputrace-test-XXXXXX", NULL) };

	must_succeed(writer_new(
		trace.path,
		&(struct writer_options){ .exe_name = "/bin/app", .history_bytes = history_bytes },
		&trace.writer));
	trace.module = writer_add_module(trace.writer, "/bin/app", NULL, 1 << 20);
	return trace;
}

static void discard(struct recorded *trace)
{
	writer_free(trace->writer);
	must_succeed(trace_directory_remove(trace->path));
	g_free(trace->path);
}

static uint64_t add_function(struct recorded *trace, struct writer_session *session)
{
	return writer_add_symbol(
		session, trace->module, 1 << 20,
		&(struct writer_symbol){
			.name = "work", .size = 16, .type = 'T', .argument_spec = "arg1/i64" });
}

/* Each step has a time of its own, which is also the argument of a call. */
static void write_randomly(struct recorded *trace, unsigned seed, uint64_t steps)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	uint64_t work =
		add_function(trace, writer_add_session(trace->writer, 1, FIRST_TID, 0, "app"));
	struct writer_thread *threads[THREADS];
	unsigned depths[THREADS] = { 0 };
	bool asleep[THREADS] = { false };

	for (int i = 0; i < THREADS; i++)
		threads[i] = writer_add_thread(trace->writer, 1, FIRST_TID, FIRST_TID + i);
	for (uint64_t time = 10; time < 10 + steps; time++) {
		int i = g_rand_int_range(random, 0, THREADS),
		    choice = g_rand_int_range(random, 0, 10);
		g_autofree char *text = g_strnfill(g_rand_int_range(random, 1, 1000), 'x');
		struct stack_frame frames[] = { { text, text, .line = 1 },
						{ text, text, .line = 2 },
						{ text, text, .line = 3 } };

		if (asleep[i]) {
			writer_wakeup(threads[i], time, &(struct wakeup){ .time = time, .tid = 7 });
			writer_switch_in(threads[i], 0, time);
			asleep[i] = false;
		} else if (choice == 0 && depths[i]) {
			writer_switch_out(threads[i], 0, time, false);
			asleep[i] = true;
		} else if (choice == 2 && time % 4 == 0) {
			writer_wait(threads[i], time - 1, time);
		} else if (choice == 1) {
			writer_event(threads[i], time, &(struct named_event){ .name = "app:tick" });
		} else if (choice < 6 && depths[i]) {
			writer_exit(threads[i], time, 0);
			depths[i]--;
		} else {
			writer_entry_with(
				threads[i], time, work, 0,
				&(struct call_details){
					.values = { &time, sizeof(time), choice == 6 },
					.frames = frames,
					.frame_count = time % 50 ? 0 : G_N_ELEMENTS(frames) });
			depths[i]++;
		}
	}
}

/* Describes the events after `*start`. If that is 0, it becomes the time of the first event. */
static char *events_after(const char *path, uint64_t *start)
{
	AUTO(reader) struct reader *reader = NULL;
	GString *text = g_string_new(NULL);
	struct event event;

	must_succeed(reader_new(path, &(struct filter_options){ 0 },
				&(struct reader_options){ .no_notes = true }, &reader));
	while (reader_next(reader, &event)) {
		*start = *start ?: event.time;
		if (event.time <= *start || event.made_up)
			continue;
		g_string_append_printf(text, "%" PRIu64 " %d %d %u %s %s %d %d\n", event.time,
				       event.task->tid, event.kind, event.depth,
				       event.function ? event.function->name : "", event.text ?: "",
				       event.details && event.details->stack,
				       event_wakeup(&event) != NULL);
	}
	must_succeed(reader_take_error(reader));
	return g_string_free(text, FALSE);
}

static void a_snapshot_is_the_end_of_the_whole_trace(G_GNUC_UNUSED void **state)
{
	size_t compared = 0;

	for (unsigned seed = 0; seed < 40; seed++) {
		/* The smallest rings are too small for some items. */
		struct recorded whole = begin(0), recent = begin(4096 + seed * seed * 37);
		g_autofree char *snapshot = g_build_filename(recent.path, "snapshot-1", NULL);
		uint64_t start = 0;

		write_randomly(&whole, seed, 2000);
		write_randomly(&recent, seed, 2000);
		must_succeed(writer_flush(whole.writer));
		must_succeed(writer_snapshot(recent.writer, 1, "why"));
		must_succeed(writer_save_history(recent.writer));
		g_autofree char *taken = events_after(snapshot, &start);
		g_autofree char *saved = events_after(recent.path, &start);
		g_autofree char *expected = events_after(whole.path, &start);

		assert_true(start > 500);
		assert_string_equal(taken, expected);
		assert_string_equal(saved, expected);
		compared += strlen(expected);
		discard(&whole);
		discard(&recent);
	}
	assert_true(compared > 100000);
}

static void a_snapshot_has_the_part_of_a_wait_that_lies_in_it(G_GNUC_UNUSED void **state)
{
	struct recorded trace = begin(4096);
	uint64_t work = add_function(&trace, writer_add_session(trace.writer, 1, 1, 0, "app"));
	struct writer_thread *waiter = writer_add_thread(trace.writer, 1, 1, 1);
	struct writer_thread *busy = writer_add_thread(trace.writer, 1, 1, 2);
	AUTO(reader) struct reader *reader = NULL;
	struct event event;

	writer_entry(waiter, 2, work, 0);
	for (uint64_t time = 10; time < 1000; time += 2) {
		writer_entry(busy, time, work, 0);
		writer_exit(busy, time + 1, 0);
	}
	writer_wait(waiter, 5, 1000);
	writer_exit(waiter, 1007, 0);
	must_succeed(writer_save_history(trace.writer));
	must_succeed(reader_new(trace.path, &(struct filter_options){ 0 },
				&(struct reader_options){ .no_notes = true }, &reader));
	do
		assert_true(reader_next(reader, &event));
	while (event.kind != EVENT_EXIT || event.task->tid != 1);
	assert_int_equal(event.total_ns, 7);
	assert_int_equal(event.waited_ns, 1000 - reader_start_time(reader));
	discard(&trace);
}

static void an_open_call_keeps_its_values_and_says_that_it_began_earlier(G_GNUC_UNUSED void **state)
{
	struct recorded trace = begin(4096);
	uint64_t work = add_function(&trace, writer_add_session(trace.writer, 1, 1, 0, "app"));
	struct writer_thread *thread = writer_add_thread(trace.writer, 1, 1, 1);
	AUTO(reader) struct reader *reader = NULL;
	struct event event;

	writer_entry_with(thread, 2, work, 0,
			  &(struct call_details){ .values = { &(int64_t){ -42 }, 8, 0 } });
	for (uint64_t time = 10; time < 1000; time += 2) {
		writer_entry(thread, time, work, 0);
		writer_exit(thread, time + 1, 0);
	}
	must_succeed(writer_save_history(trace.writer));
	must_succeed(reader_new(trace.path, &(struct filter_options){ 0 },
				&(struct reader_options){ 0 }, &reader));
	assert_true(reader_next(reader, &event));
	assert_string_equal(event.text, "-42");
	assert_int_equal(event.marks, MARK_ENTERED_EARLIER);
	assert_int_equal(event.time, 1000 - 4096 / 32 - 1);
	discard(&trace);
}

static void a_stream_keeps_its_definitions_and_its_latest_records(G_GNUC_UNUSED void **state)
{
	struct recorded trace = begin(4096);
	struct writer_stream *stream = writer_add_stream(trace.writer, STREAM);
	g_autofree char *path = g_build_filename(trace.path, STREAM, NULL), *content = NULL;

	writer_stream_define(stream, "head ", 5);
	for (uint64_t time = 1; time <= 1000; time++)
		writer_stream_record(stream, time, time < 900 ? "old " : "new ", 4);
	writer_stream_define(stream, "name ", 5);
	must_succeed(writer_save_history(trace.writer));
	assert_true(g_file_get_contents(path, &content, NULL, NULL));
	assert_true(g_str_has_prefix(content, "head name old new "));
	assert_int_equal(strlen(content), 10 + 4096 / 40 * 4);
	discard(&trace);
}

static void run_processes(struct recorded *trace, int first_pid, int count)
{
	for (int pid = first_pid; pid < first_pid + count; pid++) {
		struct writer_session *session =
			writer_add_session(trace->writer, pid, pid, 1, "app");
		struct writer_thread *thread = writer_add_thread(trace->writer, pid, pid, pid);

		writer_set_command_line(session, "app --child");
		writer_entry(thread, pid, add_function(trace, session), 0);
		writer_thread_exit(thread, 0, pid, false);
		writer_exit(thread, pid, 0);
		writer_end_session(session);
		if (pid % 500 == 0)
			must_succeed(writer_flush_progress(trace->writer));
	}
}

static void memory_is_flat_while_processes_come_and_go(G_GNUC_UNUSED void **state)
{
	struct recorded trace = begin(4096);

	run_processes(&trace, 1001, 2000);
	size_t before = allocated_bytes();

	run_processes(&trace, 3001, 20000);
	assert_true(allocated_bytes() < before + 20000);
	discard(&trace);
}

static void count_alarm(void *count)
{
	++*(unsigned *)count;
}

/* How many 32-byte items fit in after the watch begins, in a full ring of 128. */
static unsigned items_until_alarm(uint64_t watched_time)
{
	struct recorded trace = begin(4096);
	struct writer_thread *thread = writer_add_thread(trace.writer, 1, 1, 1);
	unsigned alarms = 0, items = 0;

	for (uint64_t time = 1; time <= 1000; time++)
		writer_lost(thread, time, 1);
	writer_watch_history(trace.writer, watched_time, count_alarm, &alarms);
	for (uint64_t time = 1001; time <= 2000; time++) {
		writer_lost(thread, time, 1);
		items += !alarms;
	}
	assert_int_equal(alarms, 1);
	discard(&trace);
	return items;
}

static void the_alarm_comes_before_what_is_watched_is_lost(G_GNUC_UNUSED void **state)
{
	assert_int_equal(items_until_alarm(1000), 32);
	assert_int_equal(items_until_alarm(1000 - 127 + 5), 5);
	assert_int_equal(items_until_alarm(1), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_snapshot_is_the_end_of_the_whole_trace),
		cmocka_unit_test(a_snapshot_has_the_part_of_a_wait_that_lies_in_it),
		cmocka_unit_test(an_open_call_keeps_its_values_and_says_that_it_began_earlier),
		cmocka_unit_test(a_stream_keeps_its_definitions_and_its_latest_records),
		cmocka_unit_test(memory_is_flat_while_processes_come_and_go),
		cmocka_unit_test(the_alarm_comes_before_what_is_watched_is_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
