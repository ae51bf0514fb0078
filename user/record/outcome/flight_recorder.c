#include "user/record/outcome/flight_recorder.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "user/base/clock.h"
#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/binary/demangle.h"

#define AFTERMATH_NS (20 * NS_PER_MS)

/* What asked for the next snapshot. Further triggers share it. */
struct request {
	char *reason; /* NULL if nothing did */
	uint64_t time;
	uint64_t further_triggers;
	bool is_crash;
};

struct flight_recorder {
	struct writer *writer;
	const char *directory;
	unsigned max_snapshots;
	struct request request;
	GPtrArray *summaries; /* one for each snapshot */
	uint64_t refused;
	char *last_end; /* how the latest process to end did so */
	bool finished;
	struct error *failure;
};

struct error *flight_recorder_check(const struct flight_options *options, unsigned actions,
				    uint64_t max_bytes)
{
	if (options->ring_bytes && max_bytes)
		return error_hint(error_new("--max-size would cut off the newest part of --ring"),
				  "bound the disk space with --ring and --snapshots");
	if (options->ring_bytes || !(options->max_snapshots || (actions & ACTION_SNAPSHOT)))
		return NULL;
	return error_hint(
		error_new("%s needs the flight recorder",
			  options->max_snapshots ? "--snapshots" : "the snapshot trigger"),
		"use bputrace record --ring SIZE, as in --ring 16M");
}

struct flight_recorder *flight_recorder_new(const struct flight_options *options,
					    struct writer *writer, const char *directory)
{
	if (!options->ring_bytes)
		return NULL;
	struct flight_recorder *recorder = g_new0(struct flight_recorder, 1);

	recorder->writer = writer;
	recorder->directory = directory;
	recorder->max_snapshots = options->max_snapshots ?: DEFAULT_MAX_SNAPSHOTS;
	recorder->summaries = g_ptr_array_new_with_free_func(g_free);
	return recorder;
}

void flight_recorder_free(struct flight_recorder *recorder)
{
	if (!recorder)
		return;
	g_free(recorder->request.reason);
	g_ptr_array_unref(recorder->summaries);
	g_free(recorder->last_end);
	error_free(recorder->failure);
	g_free(recorder);
}

static char *take_reason(struct flight_recorder *recorder)
{
	uint64_t more = recorder->request.further_triggers;
	g_autofree char *reason = recorder->request.reason;

	recorder->request = (struct request){ 0 };
	writer_watch_history(recorder->writer, 0, NULL, NULL);
	return more ? g_strdup_printf("%s, and %" PRIu64 " more trigger%s fired", reason, more,
				      more == 1 ? "" : "s")
		    : TAKE(reason);
}

static void take_snapshot(void *context)
{
	struct flight_recorder *recorder = context;
	unsigned number = recorder->summaries->len + 1;
	g_autofree char *reason = take_reason(recorder);
	g_autofree char *note = g_strconcat("this snapshot was taken because ", reason, NULL);
	g_autofree char *name = g_strdup_printf(SNAPSHOT_PREFIX "%u", number);
	g_autofree char *path = g_build_filename(recorder->directory, name, NULL);

	recorder->failure = writer_snapshot(recorder->writer, number, note);
	if (recorder->failure) {
		recorder->max_snapshots = recorder->summaries->len;
		return;
	}
	g_ptr_array_add(recorder->summaries, g_strdup_printf("%s: %s", path, reason));
	notice("wrote %s%s", path,
	       number == recorder->max_snapshots ? ", the last that --snapshots allows" : "");
}

/* Returns false if the trigger gets no snapshot of its own. History before `start` may go. */
static bool open_request(struct flight_recorder *recorder, uint64_t start, uint64_t time)
{
	if (recorder->request.reason) {
		recorder->request.further_triggers++;
		recorder->request.is_crash = false;
		return false;
	}
	if (recorder->finished || recorder->summaries->len == recorder->max_snapshots) {
		recorder->refused++;
		return false;
	}
	recorder->request.time = time;
	writer_watch_history(recorder->writer, start, take_snapshot, recorder);
	return true;
}

static char *describe_slow(const char *name, uint64_t duration_ns, int tid)
{
	return g_strdup_printf("%s took %.3f ms in thread %d", name,
			       (double)duration_ns / NS_PER_MS, tid);
}

void flight_recorder_slow_call(struct flight_recorder *recorder, int tid,
			       const struct function *function, uint64_t start, uint64_t end,
			       uint64_t duration_ns)
{
	if (!recorder || !open_request(recorder, start, end))
		return;
	g_autofree char *name = demangle(function->name, DEMANGLE_SIMPLE);

	/* It began in a gap between windows, so only its longest possible duration is slow. */
	recorder->request.reason =
		duration_ns > end - start
			? g_strdup_printf("%s took between %.3f and %.3f ms in thread %d", name,
					  (double)(end - start) / NS_PER_MS,
					  (double)duration_ns / NS_PER_MS, tid)
			: describe_slow(name, duration_ns, tid);
}

void flight_recorder_slow_span(struct flight_recorder *recorder, int tid,
			       const struct named_event *end, uint64_t time)
{
	if (!recorder || !open_request(recorder, end->times.begin_time, time))
		return;
	g_autofree char *raw = named_event_describe(end, NULL), *name = text_printable(raw);

	recorder->request.reason = describe_slow(name, end->times.total_ns, tid);
}

bool flight_recorder_signal(struct flight_recorder *recorder, int signal)
{
	uint64_t now = now_ns();

	if (!recorder || signal != SIGUSR2)
		return false;
	if (open_request(recorder, now, now))
		recorder->request.reason = g_strdup("SIGUSR2 asked for it");
	return true;
}

/* The signals that report a fault, and SIGKILL, which the OOM killer sends. */
static bool is_crash(int status)
{
	static const char signals[] = { SIGSEGV, SIGBUS,  SIGILL, SIGFPE,
					SIGABRT, SIGTRAP, SIGSYS, SIGKILL };

	return status != STATUS_UNKNOWN && WIFSIGNALED(status) &&
	       memchr(signals, WTERMSIG(status), sizeof(signals));
}

static char *describe_end(int pid, int status)
{
	if (status == STATUS_UNKNOWN)
		return g_strdup_printf("process %d ended", pid);
	if (WIFSIGNALED(status))
		return g_strdup_printf("process %d was killed by signal %d (%s)", pid,
				       WTERMSIG(status), strsignal(WTERMSIG(status)));
	return g_strdup_printf("process %d exited with code %d", pid, WEXITSTATUS(status));
}

void flight_recorder_process_ended(struct flight_recorder *recorder, int pid, int status,
				   uint64_t time)
{
	if (!recorder)
		return;
	g_free(recorder->last_end);
	recorder->last_end = describe_end(pid, status);
	if (!is_crash(status) || !open_request(recorder, time, time))
		return;
	recorder->request.reason = g_strdup(recorder->last_end);
	recorder->request.is_crash = true;
}

struct error *flight_recorder_poll(struct flight_recorder *recorder, uint64_t time)
{
	if (!recorder)
		return NULL;
	if (recorder->request.reason && time >= recorder->request.time + AFTERMATH_NS)
		take_snapshot(recorder);
	return TAKE(recorder->failure);
}

struct error *flight_recorder_finish(struct flight_recorder *recorder, struct outcome *outcome,
				     bool target_ended)
{
	if (!recorder)
		return NULL;
	/* A crash that ends the recording needs no second copy of the same history. */
	g_autofree char *crash = recorder->request.is_crash ? take_reason(recorder) : NULL;
	const char *end =
		target_ended && recorder->last_end ? recorder->last_end : "the recording ended";

	if (recorder->request.reason)
		take_snapshot(recorder);
	recorder->finished = true;
	POINTERS_FOREACH (const char, summary, recorder->summaries)
		outcome_inform(outcome, "%s", summary);
	if (recorder->refused && !recorder->failure)
		outcome_note(outcome, "%" PRIu64 " later trigger%s no snapshot; raise --snapshots",
			     recorder->refused, recorder->refused == 1 ? " got" : "s got");
	outcome_inform(outcome, "%s: the last history, from when %s", recorder->directory,
		       crash ?: end);
	AUTO(error) struct error *err = writer_save_history(recorder->writer);

	return recorder->failure ? TAKE(recorder->failure) : TAKE(err);
}
