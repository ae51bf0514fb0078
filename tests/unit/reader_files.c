/* Traces that are cut off, corrupt, or written by another machine or program. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <elf.h>
#include <glib/gstdio.h>
#include <sys/stat.h>

#include "tests/support/replayed.h"
#include "tests/support/scripted_trace.h"

#define CHECKED_TRACE(script) \
	AUTO(scripted_trace) struct scripted_trace *trace = scripted_trace_new(script)

/* Where scripted traces put their first three functions. */
enum {
	FIRST = 0x410000,
	SECOND = 0x420000,
	THIRD = 0x430000
};

static const char script[] = "note one\n 1 >1 a\n 2 > b\n 3 out\n 4 in\n 5 <\n 6 > c\n 7 <2\n 8 <";
static const char *const file_names[] = {
	"info",	     "task.txt",      "bputrace.txt", "sid-0000006400000000.map",
	"app.sym",   "app.dbg",	      "100.dat",      "100.marks",
	"100.costs", "perf-cpu0.dat",
};

static void put(struct scripted_trace *trace, const char *name, const void *bytes, gssize size)
{
	assert_true(g_file_set_contents_full(scripted_trace_file(trace, name), bytes, size,
					     G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static char *get(struct scripted_trace *trace, const char *name, size_t *size)
{
	char *bytes = NULL;

	assert_true(g_file_get_contents(scripted_trace_file(trace, name), &bytes, size, NULL));
	return bytes;
}

static char *bare_replay(const struct scripted_trace *trace)
{
	return replayed(scripted_trace_path(trace),
			(struct replay_request){ .view.fields = "none" });
}

static void assert_replay(const struct scripted_trace *trace, const char *glob)
{
	g_autofree char *text = bare_replay(trace);

	if (!g_pattern_match_simple(glob, text))
		assert_string_equal(text, glob);
}

static uint64_t word(enum call_record_type type, uint64_t depth, uint64_t value)
{
	return type | CALL_RECORD_MAGIC << CALL_RECORD_MAGIC_SHIFT |
	       depth << CALL_RECORD_DEPTH_SHIFT | value << CALL_RECORD_ADDRESS_SHIFT;
}

#define ENTRY(time, depth, address)                                               \
	{                                                                         \
		SCRIPT_EPOCH_NS + (time), word(CALL_RECORD_ENTRY, depth, address) \
	}
#define EXIT(time, depth, address)                                               \
	{                                                                        \
		SCRIPT_EPOCH_NS + (time), word(CALL_RECORD_EXIT, depth, address) \
	}

static void assert_records_replay(const struct call_record *records, size_t size,
				  const char *expected)
{
	CHECKED_TRACE("1 > a\n 2 > b\n 3 > c");

	put(trace, "100.dat", records, size);
	assert_replay(trace, expected);
}

static void a_cut_shows_what_is_there(G_GNUC_UNUSED void **state)
{
	CHECKED_TRACE(script);

	assert_int_equal(truncate(scripted_trace_file(trace, "100.dat"), 3 * 16 + 9), 0);
	assert_replay(trace,
		      "a() {\n  b() {\n    /* linux:schedule */\n  } /* b */\n\n*\n[0] a\n\n");
}

static void assert_no_error_or_one_that_names(const struct scripted_trace *trace, const char *name)
{
	g_autofree char *text = bare_replay(trace);
	const char *error = strstr(text, "error: ");

	if (error && !strstr(error, name))
		fail_msg("damage to %s gave %s", name, error);
}

static void every_cut_and_every_flipped_byte(G_GNUC_UNUSED void **state)
{
	CHECKED_TRACE(script);

	scripted_trace_add_cost(trace, SCRIPT_PID, 2, 500);
	for (size_t i = 0; i < G_N_ELEMENTS(file_names); i++) {
		size_t size = 0;
		g_autofree char *bytes = get(trace, file_names[i], &size);

		for (size_t at = 0; at < size; at++) {
			put(trace, file_names[i], bytes, at);
			assert_no_error_or_one_that_names(trace, file_names[i]);
			bytes[at] = ~bytes[at];
			put(trace, file_names[i], bytes, size);
			assert_no_error_or_one_that_names(trace, file_names[i]);
			bytes[at] = ~bytes[at];
		}
		put(trace, file_names[i], bytes, size);
	}
}

static void a_bad_record_ends_the_replay_with_an_error(G_GNUC_UNUSED void **state)
{
	const struct call_record records[] = { ENTRY(1, 0, FIRST), EXIT(2, 0, FIRST), { 3, 0 } };

	assert_records_replay(records, sizeof(records),
			      "a();\nerror: */100.dat is corrupt: there is no record at byte 32;*");
}

static void open_calls_last_as_long_as_is_known(G_GNUC_UNUSED void **state)
{
	CHECKED_TRACE("1 > asleep\n 2 out\n thread 101\n 3 > silent\n thread 102\n 4 > busy\n 9 <");
	g_autoptr(GString) exits = g_string_new(NULL);
	AUTO(reader) struct reader *reader = NULL;
	struct event event;

	must_succeed(reader_new(scripted_trace_path(trace), &(struct filter_options){ 0 },
				&(struct reader_options){ 0 }, &reader));
	while (reader_next(reader, &event)) {
		if (event.kind == EVENT_EXIT && event.made_up)
			g_string_append_printf(exits, "%s %d, ", event.function->name,
					       (int)event.total_ns);
	}
	assert_string_equal(exits->str, "linux:schedule 7000, asleep 8000, silent 0, ");
}

static void a_fifo_does_not_block(G_GNUC_UNUSED void **state)
{
	CHECKED_TRACE(script);

	assert_int_equal(g_unlink(scripted_trace_file(trace, "100.dat")), 0);
	assert_int_equal(mkfifo(scripted_trace_file(trace, "100.dat"), 0600), 0);
	assert_replay(trace, "*error: */100.dat is corrupt: it is not a regular file*");
}

static void later_side_files_are_refused(G_GNUC_UNUSED void **state)
{
	CHECKED_TRACE(script);
	struct side_header header = { MARKS_MAGIC, SIDE_FILE_VERSION + 1, 16 };

	put(trace, "100.marks", &header, sizeof(header));
	assert_replay(trace, "*error: */100.marks has format version 3*newer bputrace");
	put(trace, SIDE_TEXT_FILE, "bputrace 99\n", -1);
	assert_replay(trace, "error: */bputrace.txt has format version 99*newer bputrace");
}

static void depths_repair_the_stack_after_a_loss(G_GNUC_UNUSED void **state)
{
	const struct call_record records[] = {
		ENTRY(1, 0, FIRST), ENTRY(2, 1, SECOND), { 0, word(CALL_RECORD_LOST, 0, 3) },
		ENTRY(5, 1, THIRD), EXIT(6, 1, THIRD),	 EXIT(7, 0, FIRST),
	};

	assert_records_replay(records, sizeof(records),
			      "a() {\n  b() {\n      /* LOST 3 records!! */\n  c();\n} /* a */\n");
}

static void depths_may_all_be_zero(G_GNUC_UNUSED void **state)
{
	const struct call_record records[] = { ENTRY(1, 0, FIRST), ENTRY(2, 0, 0x99),
					       EXIT(3, 0, 0x99), EXIT(4, 0, FIRST) };

	assert_records_replay(records, sizeof(records), "a() {\n  <99>();\n} /* a */\n");
}

static void a_big_endian_32_bit_trace_with_values(G_GNUC_UNUSED void **state)
{
	CHECKED_TRACE("1 > a");
	struct info_header header = { .magic = INFO_MAGIC,
				      .version = GUINT32_TO_BE(INFO_VERSION),
				      .header_size = GUINT16_TO_BE(sizeof(header)),
				      .byte_order = ELFDATA2MSB,
				      .word_size = ELFCLASS32,
				      .features = GUINT64_TO_BE(FEATURE_RELATIVE_SYMBOLS) };
	g_autoptr(GString) info = g_string_new_len((char *)&header, sizeof(header));
	const uint64_t records[] = {
		GUINT64_TO_BE(SCRIPT_EPOCH_NS + 1000),
		GUINT64_TO_BE(word(CALL_RECORD_ENTRY, 0, FIRST) | CALL_RECORD_HAS_PAYLOAD),
		GUINT64_TO_BE(0xfffffffe00026869), /* -2, then a string of two bytes */
		GUINT64_TO_BE(SCRIPT_EPOCH_NS + 3500),
		GUINT64_TO_BE(word(CALL_RECORD_EXIT, 0, FIRST) | CALL_RECORD_HAS_PAYLOAD),
		GUINT64_TO_BE(0x3ff8000000000000),
	};

	g_string_append(info, "argspec:lines=2\nargspec:a@arg1,arg2/s\nretspec:a@retval/f64\n");
	put(trace, "info", info->str, info->len);
	put(trace, "100.dat", records, sizeof(records));
	g_autofree char *text = replayed(scripted_trace_path(trace),
					 (struct replay_request){ .view.fields = "duration,addr" });

	assert_string_equal(text, "# DURATION   ADDRESS   FUNCTION\n"
				  "   2.500 us   410000 | a(-2, \"hi\") = 1.500000;\n");
}

static void symbols_from_elsewhere_with_sizes_and_crlf(G_GNUC_UNUSED void **state)
{
	CHECKED_TRACE("1 > a\n 2 <");
	AUTO(scripted_trace) struct scripted_trace *other = scripted_trace_new("");

	put(other, "app.sym", "\r\n0000000000010000 00000020 T _Z7renamedv\r\n", -1);
	g_autofree char *text = replayed(
		scripted_trace_path(trace),
		(struct replay_request){ .view.fields = "none",
					 .filter.min_size = 32,
					 .reader.symbol_directory = scripted_trace_path(other) });

	assert_string_equal(text, "renamed();\n");
}

static void a_stored_threshold_spares_the_calls_that_our_recorder_kept(G_GNUC_UNUSED void **state)
{
	CHECKED_TRACE("1 > a\n 2 > b\n 3 out\n 4 in\n 5 <\n 100 <");

	put(trace, "default.opts", "-t 10us\n", -1);
	assert_replay(trace, "a() {\n  b();\n} /* a */\n");
	assert_int_equal(g_unlink(scripted_trace_file(trace, SIDE_TEXT_FILE)), 0);
	assert_replay(trace, "a();\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cut_shows_what_is_there),
		cmocka_unit_test(every_cut_and_every_flipped_byte),
		cmocka_unit_test(a_bad_record_ends_the_replay_with_an_error),
		cmocka_unit_test(open_calls_last_as_long_as_is_known),
		cmocka_unit_test(a_fifo_does_not_block),
		cmocka_unit_test(later_side_files_are_refused),
		cmocka_unit_test(depths_repair_the_stack_after_a_loss),
		cmocka_unit_test(depths_may_all_be_zero),
		cmocka_unit_test(a_big_endian_32_bit_trace_with_values),
		cmocka_unit_test(symbols_from_elsewhere_with_sizes_and_crlf),
		cmocka_unit_test(a_stored_threshold_spares_the_calls_that_our_recorder_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
