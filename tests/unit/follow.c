/* Replaying a trace while it is written. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "schema/sample_format.h"
#include "tests/support/scripted_samples.h"
#include "tests/support/scripted_trace.h"
#include "user/base/units.h"
#include "user/view/text/replay.h"

/* What the recorder writes, and up to when it then says the files are complete. */
struct tick {
	const char *script;
	uint64_t complete_us; /* 0 ends the recording */
};

struct recorder {
	struct scripted_trace *trace;
	const struct tick *next;
	struct replay *replay;
	GString *text;
};

/* Puts a "-" into the output at each wait, to show what was printed when. */
static uint64_t next_tick(void *context)
{
	struct recorder *recorder = context;
	const struct tick *tick = recorder->next++;

	if (recorder->replay) {
		replay_idle(recorder->replay);
		g_string_append(recorder->text, "-\n");
	}
	scripted_trace_add(recorder->trace, tick->script);
	return tick->complete_us ? SCRIPT_EPOCH_NS + tick->complete_us * NS_PER_US : UINT64_MAX;
}

static void assert_follows(const struct tick *ticks, uint64_t min_time_us, const char *expected)
{
	AUTO(scripted_trace) struct scripted_trace *trace = scripted_trace_new("");
	g_autoptr(GString) text = g_string_new(NULL);
	struct recorder recorder = { .trace = trace, .next = ticks, .text = text };
	struct trace_follower follower = { next_tick, &recorder };
	struct view_options view = { .fields = "none" };
	AUTO(output) struct output *output = output_new_string(text);
	AUTO(reader) struct reader *reader = NULL;
	struct trace_source source = { scripted_trace_path(trace),
				       .filter.min_time_ns = min_time_us * NS_PER_US,
				       .options.follower = &follower };

	must_succeed(reader_new(source.directory, &source.filter, &source.options, &reader));
	must_succeed(replay_new(reader, output, &view, &source, &recorder.replay));
	must_succeed(replay_run(recorder.replay));
	replay_free(recorder.replay);
	output_flush(output);
	assert_string_equal(text->str, expected);
}

static void picks_up_threads_symbols_sessions_and_marks(G_GNUC_UNUSED void **state)
{
	const struct tick ticks[] = {
		{ "", 1 },
		{ "2 > main\n 3 > first\n 4 <\n 12 > early\n 13 <", 10 },
		{ "thread 101\n 10.5 > second\n 11 <2", 20 },
		{ "process 200 100 /bin/child\n 21 > third\n 22 <\n thread 100\n 23 <", 0 },
	};

	assert_follows(ticks, 0,
		       "-\nmain() {\n  first();\n"
		       "-\nsecond(); /* children unseen */\n  early();\n"
		       "-\nthird();\n} /* main */\n");
}

static void an_entry_waits_one_tick_for_its_exit(G_GNUC_UNUSED void **state)
{
	const struct tick ticks[] = {
		{ "1 > quick", 10 },   { "11 <\n 12 > slow\n 13 out", 20 }, { "", 30 }, { "", 40 },
		{ "41 in\n 42 <", 0 },
	};

	assert_follows(ticks, 0,
		       "-\nquick();\nslow() {\n-\n  /* linux:sched-out */\n-\n-\n"
		       "  /* linux:sched-in */\n} /* slow */\n");
}

static void a_threshold_shows_calls_once_they_have_lasted(G_GNUC_UNUSED void **state)
{
	const struct tick ticks[] = {
		{ "1 > main\n 2 > slow\n 9 > quick\n 9.5 out", 10 },
		{ "11 in\n 12 <", 20 },
		{ "21 <\n 22 <", 0 },
	};

	assert_follows(ticks, 5, "main() {\n-\n  slow() {\n-\n  } /* slow */\n} /* main */\n");
}

/* Each second, it lets the sample file grow and then wipes what the replay must have read. */
struct sampler {
	char *path;
	char *bytes;
	size_t size;
	const size_t *next_size; /* 0 ends the recording */
	uint64_t time;
	struct replay *replay;
	GString *text;
};

static uint64_t next_second(void *context)
{
	struct sampler *sampler = context;
	size_t size = *sampler->next_size++;

	if (sampler->replay) {
		replay_idle(sampler->replay);
		g_string_append(sampler->text, "-\n");
	}
	assert_true(
		g_file_set_contents(sampler->path, sampler->bytes, size ?: sampler->size, NULL));
	sampler->time = size ? sampler->time + NS_PER_SEC : UINT64_MAX;
	if (sampler->replay)
		replay_update(sampler->replay, sampler->time);
	if (sampler->replay && size > sizeof(struct side_header))
		memset(sampler->bytes, 0xff, size);
	return sampler->time;
}

static void samples_of_an_open_call_come_while_it_lasts(G_GNUC_UNUSED void **state)
{
	AUTO(scripted_trace) struct scripted_trace *trace = scripted_trace_new("");
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *bytes = NULL;
	size_t size;

	scripted_samples_write(scripted_trace_file(trace, "sampled"),
			       "sampled default\n 1 enter 0 main\n 1100 cpu 4 main;early\n"
			       "2100 cpu 3 main;late\n 4500 cpu 3 main;late\n");
	g_autofree char *path =
		g_build_filename(scripted_trace_file(trace, "sampled"), SAMPLE_FILE, NULL);

	assert_true(g_file_get_contents(path, &bytes, &size, NULL));
	size_t record = sizeof(struct sample_taken_record);
	/* The file starts without a whole header, and later ends inside a record. */
	const size_t sizes[] = { 4, size - 5 * record - 9, size - 2 * record - 1, size - 1, 0 };
	struct sampler sampler = { path, bytes, size, sizes, SCRIPT_EPOCH_NS, .text = text };
	struct trace_follower follower = { next_second, &sampler };
	struct trace_source source = { scripted_trace_file(trace, "sampled"),
				       .options.follower = &follower };
	struct view_options view = { .fields = "none" };
	AUTO(output) struct output *output = output_new_string(text);
	AUTO(reader) struct reader *reader = NULL;

	must_succeed(reader_new(source.directory, &source.filter, &source.options, &reader));
	must_succeed(replay_new(reader, output, &view, &source, &sampler.replay));
	replay_update(sampler.replay, sampler.time);
	must_succeed(replay_run(sampler.replay));
	replay_free(sampler.replay);
	output_flush(output);
	*strstr(text->str, "\nuftrace stopped") = '\0';
	assert_string_equal(text->str,
			    "-\nmain() {\n  /* ~ 4 samples in main */\n  /* ~100% early */\n"
			    "-\n-\n  /* ~ 3 samples in main */\n  /* ~100% late */\n"
			    "-\n  /* ~ 3 samples in main */\n  /* ~100% late */\n");
	must_succeed(trace_directory_remove(source.directory));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(picks_up_threads_symbols_sessions_and_marks),
		cmocka_unit_test(an_entry_waits_one_tick_for_its_exit),
		cmocka_unit_test(a_threshold_shows_calls_once_they_have_lasted),
		cmocka_unit_test(samples_of_an_open_call_come_while_it_lasts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
