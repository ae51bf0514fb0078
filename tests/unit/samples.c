/* The sample file: what is written comes back, JIT code gets its name, and damage is survived. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/stat.h>

#include "tests/support/scripted_samples.h"
#include "tests/support/scripted_trace.h"
#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/trace/read/sample_reader.h"
#include "user/trace/write/sample_writer.h"
#include "user/view/text/report.h"

static char *directory, *trace, *file;

static const char varied[] =
	"sampled off-cpu\n0 add 0x1000 16 f@a.js:1\n1 cpu 2 main;0x1000\n"
	"3 move 0x1000 0x2000\n4 off 5 ?g;0x2001\n9 lost 2\n9 remove 0 0x3000\n"
	"9 cpu 1 main;0x2000";

static int make_directory(G_GNUC_UNUSED void **state)
{
	directory = g_dir_make_tmp("bputrace-test-XXXXXX", NULL);
	trace = g_build_filename(directory, "trace", NULL);
	file = g_build_filename(trace, SAMPLE_FILE, NULL);
	return 0;
}

static int remove_directory(G_GNUC_UNUSED void **state)
{
	if (g_file_test(trace, G_FILE_TEST_EXISTS))
		must_succeed(trace_directory_remove(trace));
	int status = rmdir(directory);

	g_free(file);
	g_free(trace);
	g_free(directory);
	return status;
}

/* "TIME LEAF" for each sample, or the error from the file's name on. */
static char *read_leaves(void)
{
	AUTO(sample_reader) struct sample_reader *reader = NULL;
	AUTO(error) struct error *err = sample_reader_new(trace, DEMANGLE_SIMPLE, &reader);

	if (err)
		return g_strdup(error_text(err) + strlen(trace) + 1);
	GString *text = g_string_new(NULL);

	ARRAY_FOREACH (const struct sample, sample, sample_reader_recording(reader)->samples)
		g_string_append_printf(text, "%d %s\n",
				       (int)((sample->time - SCRIPT_EPOCH_NS) / NS_PER_MS),
				       sample->stack->frame->function.name);
	return g_string_free(text, FALSE);
}

static void assert_leaves(const char *expected)
{
	g_autofree char *leaves = read_leaves();

	assert_string_equal(leaves, expected);
}

static void check_leaves(const char *script, const char *expected)
{
	scripted_samples_write(trace, script);
	assert_leaves(expected);
}

static GBytes *write_varied(void)
{
	char *bytes;
	size_t size;

	scripted_samples_write(trace, varied);
	assert_true(g_file_get_contents(file, &bytes, &size, NULL));
	return g_bytes_new_take(bytes, size);
}

static void store(const void *bytes, size_t size)
{
	assert_int_equal(unlink(file), 0);
	assert_true(
		g_file_set_contents_full(file, bytes, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void store_changed(GBytes *good, size_t offset, uint8_t value)
{
	g_autofree uint8_t *bytes = g_memdup2(g_bytes_get_data(good, NULL), g_bytes_get_size(good));

	bytes[offset] = value;
	store(bytes, g_bytes_get_size(good));
}

static void test_names(G_GNUC_UNUSED void **state)
{
	check_leaves(
		"5 cpu 1 _ZN2ns4workEi\n4 cpu 1 _Z1f@/srv/a.js:7\n3 cpu 1 @a.js:0\n2 cpu 1 @/lib/x.so\n1 cpu 1 a\033\377",
		"1 a\\x1b\\xff\n2 [unknown]\n3 (anonymous) a.js\n4 _Z1f /srv/a.js:7\n5 ns::work\n");
}

static void test_a_reused_address_has_the_name_it_had_then(G_GNUC_UNUSED void **state)
{
	check_leaves(
		"1 cpu 6 main;0x1008\n"
		"5 remove 0x1000 1\n4 add 0x1004 8 second@a.js:2\n2 add 0x1000 16 first@a.js:1\n"
		"6 remove 0x100b 1",
		"1 [js]\n2 first a.js:1\n3 first a.js:1\n4 second a.js:2\n5 second a.js:2\n6 [js]\n");
}

static void test_code_moves_with_its_name_and_size(G_GNUC_UNUSED void **state)
{
	check_leaves("0 add 0x1000 16 f\n0 add 0x2008 64 overwritten\n"
		     "1 move 0x1001 0x3000\n2 move 0x1000 0x2000\n"
		     "1 cpu 2 0x100f\n3 cpu 1 0x200f\n4 cpu 1 0x2010\n5 cpu 1 0x3000",
		     "1 f\n2 [js]\n3 f\n4 [js]\n5 [js]\n");
}

static void test_code_belongs_to_its_process_until_an_exec(G_GNUC_UNUSED void **state)
{
	check_leaves("0 add 0x1000 16 parent\n1 cpu 1 0x1000\n3 cpu 1 0x1000\n5 cpu 1 0x1000\n"
		     "thread 200 200 child\n0 add 0x1000 16 lost\n0 add 0x1000 16 child\n"
		     "2 cpu 1 0x1000\n4 remove 0 0xffffffffffffffff\n4 cpu 1 0x1000",
		     "1 parent\n2 child\n3 parent\n4 [js]\n5 parent\n");
}

static void test_a_frame_is_described_by_the_code_known_so_far(G_GNUC_UNUSED void **state)
{
	AUTO(writer) struct writer *writer = NULL;

	must_succeed(writer_new(
		NULL, &(struct writer_options){ .exe_name = "app", .command_line = "" }, &writer));
	AUTO(sample_writer) struct sample_writer *samples = sample_writer_new(writer);
	uint32_t unknown =
		sample_writer_frame(samples, &(struct sample_frame_name){ .object = "[jit]" });
	uint32_t pc = sample_writer_pc_frame(samples, 0x1004, unknown);

	assert_int_equal(sample_writer_pc_frame(samples, 0x1004, unknown), pc);
	sample_writer_code_added(
		samples, 10, 1, 0x1000, 8,
		sample_writer_frame(samples,
				    &(struct sample_frame_name){ "f", "[js]", "a.js", .line = 3 }));
	assert_string_equal(sample_writer_describe(samples, pc, 1, 9).name, "[unknown]");
	assert_string_equal(sample_writer_describe(samples, pc, 2, 10).place, "[jit]");
	assert_string_equal(sample_writer_describe(samples, pc, 1, 10).name, "f");
	assert_string_equal(sample_writer_describe(samples, pc, 1, 10).place, "a.js");
	assert_int_equal(sample_writer_describe(samples, pc, 1, 10).line, 3);
}

static const struct sample_stack *stack_of_sample(const struct sample_reader *reader,
						  unsigned index)
{
	return g_array_index(sample_reader_recording(reader)->samples, struct sample, index).stack;
}

static void test_inlined_frames_reach_the_samples_before_them(G_GNUC_UNUSED void **state)
{
	AUTO(writer) struct writer *writer = NULL;
	AUTO(sample_reader) struct sample_reader *live = NULL;
	AUTO(sample_reader) struct sample_reader *later = NULL;

	must_succeed(writer_new(
		trace, &(struct writer_options){ .exe_name = "app", .command_line = "app" },
		&writer));
	AUTO(sample_writer) struct sample_writer *samples = sample_writer_new(writer);
	uint32_t host = sample_writer_frame(
		samples, &(struct sample_frame_name){ "host", .object = "/app" });
	uint32_t site = sample_writer_site_frame(samples, host);
	struct new_sample sample = { .time = 1, .frames = &site, .frame_count = 1 };

	assert_int_equal(sample_writer_describe(samples, site, 0, 0).flags, STACK_FRAME_UNREAD);
	sample_writer_add(samples, &sample);
	must_succeed(writer_flush(writer));
	must_succeed(sample_reader_follow(trace, DEMANGLE_SIMPLE, &live));
	must_succeed(sample_reader_update(live, 0));
	assert_string_equal(stack_of_sample(live, 0)->frame->function.name, "host");

	uint32_t inlined[] = {
		sample_writer_frame(samples,
				    &(struct sample_frame_name){ "_Z5innerv", "/app", "/src/a.h", 3,
								 .flags = FRAME_INLINED }),
		sample_writer_frame(samples, &(struct sample_frame_name){ "outer", "/app",
									  .flags = FRAME_INLINED }),
	};

	sample_writer_add(samples, &sample);
	sample_writer_inlined(samples, site, inlined, G_N_ELEMENTS(inlined));
	must_succeed(writer_close(writer));
	must_succeed(sample_reader_update(live, 1));
	assert_int_equal(stack_of_sample(live, 0)->depth, 3);
	must_succeed(sample_reader_new(trace, DEMANGLE_SIMPLE, &later));
	const struct sample_stack *first = stack_of_sample(later, 0);

	assert_string_equal(first->frame->function.name, "inner a.h:3 (inlined)");
	assert_string_equal(first->caller->frame->function.name, "outer (inlined)");
	assert_string_equal(first->caller->caller->frame->function.name, "host");
}

#define FLOWN_SAMPLES 20000
#define FLOWN_DEPTH 16
#define RING_BYTES (128 << 10)

/* The frames of sample N spell N in binary, so no two stacks are alike. */
static void fly(struct writer *writer)
{
	AUTO(sample_writer) struct sample_writer *samples = sample_writer_new(writer);
	uint32_t digits[] = {
		sample_writer_frame(samples, &(struct sample_frame_name){ .symbol = "0" }),
		sample_writer_frame(samples, &(struct sample_frame_name){ .symbol = "1" })
	};
	g_autofree uint32_t *frames = g_new(uint32_t, SAMPLE_DEPTH_MAX);

	for (unsigned number = 1; number <= FLOWN_SAMPLES; number++) {
		/* One near the end is too deep for a record to list its frames. */
		size_t depth = number == FLOWN_SAMPLES - 1 ? SAMPLE_DEPTH_MAX : FLOWN_DEPTH;

		for (size_t i = 0; i < depth; i++)
			frames[i] = digits[i < FLOWN_DEPTH && number >> i & 1];
		sample_writer_add(samples, &(struct new_sample){ .time = number,
								 .frames = frames,
								 .frame_count = depth });
	}
}

static void test_a_flight_recorder_evicts_stacks_with_their_samples(G_GNUC_UNUSED void **state)
{
	AUTO(writer) struct writer *writer = NULL;
	AUTO(sample_reader) struct sample_reader *reader = NULL;
	struct stat status;

	must_succeed(writer_new(
		trace, &(struct writer_options){ .exe_name = "app", .history_bytes = RING_BYTES },
		&writer));
	fly(writer);
	must_succeed(writer_save_history(writer));
	assert_int_equal(stat(file, &status), 0);
	assert_in_range(status.st_size, RING_BYTES / 2,
			RING_BYTES + SAMPLE_DEPTH_MAX * sizeof(struct sample_stack_record));
	must_succeed(sample_reader_new(trace, DEMANGLE_NONE, &reader));
	GArray *kept = sample_reader_recording(reader)->samples;

	assert_int_equal(ARRAY_LAST(struct sample, kept)->time, FLOWN_SAMPLES);
	assert_int_equal(ARRAY_LAST(struct sample, kept)[-1].stack->depth, SAMPLE_DEPTH_MAX);
	ARRAY_FOREACH (const struct sample, sample, kept) {
		const struct sample_stack *stack = sample->stack;

		for (unsigned i = 0; i < FLOWN_DEPTH; i++, stack = stack->caller)
			assert_int_equal(*stack->frame->symbol - '0', sample->time >> i & 1);
	}
}

static void test_a_file_cut_off_anywhere_opens_up_to_there(G_GNUC_UNUSED void **state)
{
	static const char whole[] = "1 f a.js:1\n2 f a.js:1\n4 f a.js:1\n9 [js]\n";
	g_autoptr(GBytes) good = write_varied();
	size_t shown = 0;

	assert_leaves(whole);
	for (size_t size = 0; size < g_bytes_get_size(good); size++) {
		store(g_bytes_get_data(good, NULL), size);
		g_autofree char *leaves = read_leaves();

		assert_true(g_str_has_prefix(whole, leaves) && strlen(leaves) >= shown);
		shown = strlen(leaves);
	}
	assert_int_equal(shown, strlen(whole) - strlen("9 [js]\n"));
}

static void test_damage_is_named(G_GNUC_UNUSED void **state)
{
	g_autoptr(GBytes) good = write_varied();
	size_t last = g_bytes_get_size(good) - sizeof(struct sample_taken_record);
	const struct {
		size_t offset;
		uint8_t value;
		const char *damage;
	} cases[] = {
		{ offsetof(struct sample_record_head, size), 7, "has an impossible size" },
		{ offsetof(struct sample_record_head, size), 40, "is too short" },
		{ offsetof(struct sample_taken_record, stack), 99,
		  "refers to something that is not defined" },
		{ offsetof(struct sample_taken_record, stack), 0,
		  "refers to something that is not defined" },
		{ offsetof(struct sample_taken_record, kind), 9, "is not a possible sample" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *expected = g_strdup_printf(
			SAMPLE_FILE
			" is corrupt: the record at byte %zu %s; copy or record the trace again",
			last, cases[i].damage);

		store_changed(good, last + cases[i].offset, cases[i].value);
		assert_leaves(expected);
	}
	store_changed(good, 0, 'x');
	assert_leaves(SAMPLE_FILE
		      " is corrupt: it is not a sample file; copy or record the trace again");
	store_changed(good, offsetof(struct side_header, version), 3);
	assert_leaves(
		SAMPLE_FILE
		" has format version 3, and this bputrace reads up to 2; read it with a newer bputrace");
}

static void test_any_changed_byte_gives_a_report_or_an_error(G_GNUC_UNUSED void **state)
{
	g_autoptr(GBytes) good = write_varied();
	struct trace_source source = { .directory = trace, .samples.wanted = true };
	struct report_options options = { .sample_layout.tree = SAMPLE_TREE_CALLER };

	for (size_t step = 0; step < 2 * g_bytes_get_size(good); step++) {
		g_autoptr(GString) text = g_string_new(NULL);
		AUTO(output) struct output *output = output_new_string(text);
		AUTO(report) struct report *report = NULL;

		store_changed(good, step / 2, step % 2 ? 0xff : 1);
		AUTO(error) struct error *err = report_new(&source, &options, &report);

		if (!err)
			report_print(report, output);
		output_flush(output);
		assert_true(
			err ? strstr(error_text(err), trace) != NULL
			    : (g_str_has_prefix(text->str, "Cmdline: ") ||
			       g_pattern_match_simple("# INCOMPLETE: * is truncated; *\nCmdline: *",
						      text->str)) &&
					g_utf8_validate(text->str, text->len, NULL));
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_directory, remove_directory)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_names),
		TEST(test_a_reused_address_has_the_name_it_had_then),
		TEST(test_code_moves_with_its_name_and_size),
		TEST(test_code_belongs_to_its_process_until_an_exec),
		TEST(test_a_frame_is_described_by_the_code_known_so_far),
		TEST(test_inlined_frames_reach_the_samples_before_them),
		TEST(test_a_flight_recorder_evicts_stacks_with_their_samples),
		TEST(test_a_file_cut_off_anywhere_opens_up_to_there),
		TEST(test_damage_is_named),
		TEST(test_any_changed_byte_gives_a_report_or_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
