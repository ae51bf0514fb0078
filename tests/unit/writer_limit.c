/* A trace stays within --max-size, whatever fills it, and can be read to its end. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include <cmocka.h>

#include "tests/support/scripted_trace.h"

#define LAST_NOTE "the recording ended early"

/* Every so many calls: a new symbol, a new process, a flush. */
struct workload {
	unsigned symbol_period;
	unsigned process_period;
	unsigned flush_period;
};

static uint64_t directory_bytes(const char *path)
{
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
	uint64_t bytes = 0;
	struct stat status;

	for (const char *name; (name = g_dir_read_name(directory));) {
		g_autofree char *file = g_build_filename(path, name, NULL);

		assert_int_equal(stat(file, &status), 0);
		bytes += status.st_size;
	}
	return bytes;
}

static struct error *fill(struct writer *writer, const struct workload *workload)
{
	struct writer_module *module = writer_add_module(writer, "/bin/app", "abcdef", 1 << 30);
	struct writer_session *session = NULL;
	struct writer_thread *thread = NULL;
	uint64_t address = 0;

	for (unsigned call = 0;; call++) {
		uint64_t time = SCRIPT_EPOCH_NS + 2 * (uint64_t)call;
		g_autofree char *name = g_strdup_printf("f%060u", call);
		bool new_process = call % workload->process_period == 0;
		int pid = SCRIPT_PID + call;

		if (new_process) {
			session = writer_add_session(writer, time, pid, 0, "/bin/app");
			thread = writer_add_thread(writer, time, pid, pid);
			writer_set_command_line(session, name);
		}
		if (new_process || call % workload->symbol_period == 0)
			address = writer_add_symbol(
				session, module, 1 << 20,
				&(struct writer_symbol){ name, 32 * (uint64_t)call, 16, 'T',
							 .source_file = "app.c",
							 .source_line = call });
		writer_entry(thread, time, address, call % 7 ? 0 : MARK_MUTED);
		writer_exit(thread, time + 1, 0);
		if ((call + 1) % workload->flush_period == 0)
			TRY(writer_flush(writer));
	}
}

static void check_readable(const char *path)
{
	AUTO(reader) struct reader *reader = NULL;
	struct event event;
	unsigned calls = 0;

	must_succeed(reader_new(path, &(struct filter_options){ 0 },
				&(struct reader_options){ .no_notes = true }, &reader));
	while (reader_next(reader, &event)) {
		calls++;
		assert_int_equal(event.function->name[0], 'f');
	}
	must_succeed(reader_take_error(reader));
	assert_true(calls > 0);
	assert_string_equal(reader_note(reader, 0), LAST_NOTE);
}

static void check_limit(uint64_t limit, const struct workload *workload)
{
	g_autofree char *path = g_dir_make_tmp("bputrace-XXXXXX", NULL);
	struct writer_options options = { .exe_name = "/bin/app",
					  .command_line = "app",
					  .max_bytes = limit };
	AUTO(writer) struct writer *writer = NULL;

	must_succeed(writer_new(path, &options, &writer));
	AUTO(error) struct error *err = fill(writer, workload);

	assert_int_equal(error_code(err), EFBIG);
	for (int i = 0; i < 200; i++)
		writer_note(writer, LAST_NOTE);
	writer_set_exit(writer, 0, &(struct rusage){ 0 });
	must_succeed(writer_close(writer));
	assert_in_range(directory_bytes(path), limit / 2, limit);
	check_readable(path);
	must_succeed(trace_directory_remove(path));
}

static void test_limit_holds(G_GNUC_UNUSED void **state)
{
	static const struct workload workloads[] = {
		{ 100000, 100000, 5000 }, { 100000, 100000, 50 }, { 1, 100000, 5000 },
		{ 1, 100000, 50 },	  { 1, 1, 5000 },	  { 3, 20, 50 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++) {
		check_limit(4096, &workloads[i]);
		check_limit(100 << 10, &workloads[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_limit_holds) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
