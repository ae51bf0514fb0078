#include "user/record/recorder.h"

#include <sys/wait.h>
#include <tracer.skel.h>

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/events/events.h"
#include "user/plan/unmatched.h"
#include "user/proc/proc.h"
#include "user/record/attachment.h"
#include "user/record/collect/dispatch.h"
#include "user/record/collect/process.h"
#include "user/record/collect/thread.h"
#include "user/record/collect/wait_time.h"
#include "user/record/event_loop.h"
#include "user/record/kernel/privileges.h"
#include "user/record/overhead/governor.h"
#include "user/record/shortfalls.h"
#include "user/record/target.h"
#include "user/record/target/descriptors.h"
#include "user/record/uprobe/known.h"
#include "user/record/uprobe/leftovers.h"
#include "user/record/uprobe/links.h"
#include "user/record/uprobe/usdt.h"

struct recorder {
	const struct recorder_request *request;
	struct recording recording;
	struct event_loop *loop;
	char *program_path;
	const struct module *program; /* NULL for a script */
	bool is_script;
};

static void configure_tracer(void *context, struct tracer_bpf *bpf)
{
	const struct recording *recording = context;

	bpf_program__set_autoload(bpf->progs.on_waking, recording->sched_events);
	sampling_configure(recording, bpf);
	bpf->rodata->reads_values = plan_wants_details(recording->plan) || recording->plan->events;
}

/* The kernel's verifier takes about as long as reading a large program's symbols. */
static void *load_tracer(void *context)
{
	struct recording *recording = context;
	struct tracer_options options = {
		.buffer_bytes = recording->options->buffer_bytes,
		.probe_capacity = recording->plan->capacity,
		.waits = recording->waits,
		.has_keeper = recording->launch,
		.sched_events = recording->sched_events,
		.uretprobes = recording->plan->options.uretprobes,
		.configure = configure_tracer,
		.context = recording,
	};

	return tracer_new(&options, &recording->tracer);
}

static struct error *plan_target(struct recorder *recorder)
{
	struct recording *recording = &recorder->recording;
	AUTO(memory_map) struct memory_map *map = memory_map_new(recording->plan->anonymous, NULL);
	struct module *program = NULL;

	if (recording->options->pids) {
		TRY(target_plan_processes(recording->plan, recording->files,
					  recording->options->pids, map));
		recorder->program_path =
			proc_exe_path(g_array_index(recording->options->pids, int, 0));
	} else if (!recorder->is_script) {
		TRY(target_plan_program(recording->plan, recording->files, recorder->program_path,
					&program));
	}
	recorder->program = program;
	return NULL;
}

static struct error *open_trace(struct recorder *recorder)
{
	struct recording *recording = &recorder->recording;
	const struct filter_options *filter = recording->filter;
	struct writer_options options = {
		.exe_name = recorder->program	     ? recorder->program->binary->path
			    : recorder->program_path ? recorder->program_path
						     : "[ended]",
		.build_id = recorder->program ? recorder->program->binary->build_id : NULL,
		.command_line = recorder->request->command_line,
		/* A view would hide the shorter calls that these triggers let through. */
		.min_time_ns =
			selector_actions(recording->plan->selector) & (ACTION_TIME | ACTION_TRACE)
				? 0
				: filter->min_time_ns,
		.max_bytes = recording->options->max_bytes,
		.history_bytes = recording->options->flight.ring_bytes,
		.glob_patterns = filter->match == MATCH_GLOB,
	};

	TRY(writer_new(recorder->request->directory, &options, &recording->writer));
	recording->flight = flight_recorder_new(&recording->options->flight, recording->writer,
						recorder->request->directory);
	return writer_flush(recording->writer);
}

/* Everything that bad input can fail, before a probe is placed or an earlier trace is moved. */
static struct error *prepare(struct recorder *recorder, struct recorder_result *result)
{
	const struct recorder_request *request = recorder->request;
	struct recording *recording = &recorder->recording;

	TRY(target_check_choice(request->options, request->command));
	if (*request->command)
		TRY(target_find_command(*request->command, &recorder->program_path,
					&recorder->is_script));
	TRY(target_plan_new(request->options, request->filter, &recording->plan));
	TRY(flight_recorder_check(&request->options->flight,
				  selector_actions(recording->plan->selector),
				  request->options->max_bytes));
	TRY(privileges_check());
	if (request->options->pids && overhead_limit(request->options) > 0)
		TRY(stop_watcher_new(&recording->stop_watcher));
	TRY(waits_new(&recording->waits));
	if (*request->command)
		TRY(launch_new(recorder->program_path, request->command,
			       request->options->fixed_addresses, recording->waits,
			       &recording->launch));
	recording->outcome->only_samples = recording->plan->is_empty;
	recording->sched_events &= !recording->plan->is_empty;
	privileges_raise_file_limit();
	TRY(event_loop_new(recording, recording->plan->is_empty ? NULL : request->observer,
			   &recorder->loop));
	recording->files = loaded_files_new(recording->plan);
	recording->filter_state =
		filter_state_initial(request->filter, recording->plan->selector, &thread_sink);

	GThread *loader = g_thread_new("loader", load_tracer, recording);
	AUTO(error) struct error *plan_error = plan_target(recorder);
	AUTO(error) struct error *load_error = g_thread_join(loader);

	if (plan_error || load_error)
		return plan_error ? TAKE(plan_error) : TAKE(load_error);
	TRY(links_fit_plan(recording->tracer, recording->plan));
	result->exit_status = -event_loop_take_early_signals(recorder->loop);
	if (result->exit_status)
		return error_new("interrupted before recording began");
	TRY(sampling_new(recording, &recording->sampling));
	return open_trace(recorder);
}

static bool is_interrupted(void *loop)
{
	return event_loop_interrupted(loop);
}

static struct error *attach(struct recorder *recorder)
{
	struct recording *recording = &recorder->recording;

	ARRAY_FOREACH (const int, pid, recording->options->pids) {
		TRY(tracer_adopt(recording->tracer, *pid));
		dispatch_drain(recording);
	}
	VALUES_FOREACH (struct process, process, recording->processes)
		process_plan_ahead(process);
	attachment_place(recording, is_interrupted, recorder->loop);
	return NULL;
}

static struct error *start_command(struct recorder *recorder)
{
	struct recording *recording = &recorder->recording;

	recording->leftovers = leftovers_new();
	TRY(tracer_adopt(recording->tracer, launch_pid(recording->launch)));
	tracer_arm(recording->tracer);
	recording->armed_at = now_ns();
	descriptors_release(
		DESCRIPTOR_BIT(STDERR_FILENO) |
		(recording->options->prints_result ? DESCRIPTOR_BIT(STDOUT_FILENO) : 0) |
		(recording->watcher && isatty(STDIN_FILENO) ? DESCRIPTOR_BIT(STDIN_FILENO) : 0));
	return launch_start(recording->launch);
}

static struct error *start(struct recorder *recorder)
{
	struct recording *recording = &recorder->recording;

	recording->governor = governor_new(recording);
	TRY(sampling_start(recording->sampling));
	return recording->launch ? start_command(recorder) : attach(recorder);
}

static void detach(struct recording *recording)
{
	tracer_disarm(recording->tracer);
	uint64_t end = now_ns();

	dispatch_rest(recording, end);
	VALUES_FOREACH (struct thread, thread, recording->threads)
		wait_time_end(thread, end);
	cost_close(recording);
	recording->outcome->waited_ns = recording->cost.waited_ns;
	sampling_finish(recording->sampling, end);
	g_autoptr(GList) threads = g_hash_table_get_values(recording->threads);

	for (GList *item = threads; item; item = item->next) {
		struct thread *thread = item->data;

		shadow_stack_finish(thread->stack, end);
		thread_free(thread);
	}
	shortfalls_note(recording);
}

static struct error *take_exit_status(struct recorder *recorder, struct recorder_result *result)
{
	struct rusage usage;
	int status;

	TRY(launch_status(recorder->recording.launch, &status, &usage));
	writer_set_exit(recorder->recording.writer, status, &usage);
	if (!event_loop_timed_out(recorder->loop))
		result->exit_status = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
	return NULL;
}

static void close_trace(struct recorder *recorder, bool started, struct recorder_result *result)
{
	struct recording *recording = &recorder->recording;

	recording_fail(recording, writer_flush(recording->writer));
	shortfalls_note_early_end(recording);
	if (started) {
		events_report_unmatched(recording->plan->events);
		values_report_unmatched(recording->plan->module_options.values);
	}
	outcome_close(recording->outcome);
	outcome_write(recording->outcome, recording->writer);
	recording_fail(recording, writer_flush(recording->writer));
	sampling_free(TAKE(recording->sampling));
	/* The last JIT files have only now been read, and may have been refused. */
	outcome_write(recording->outcome, recording->writer);
	bool command_runs = recording->launch && launch_is_running(recording->launch);
	AUTO(fd) int signal_link = command_runs ? tracer_take_signal_link(recording->tracer) : -1;

	tracer_free(TAKE(recording->tracer));
	event_loop_await_command(recorder->loop);
	if (recording->launch && started && !launch_is_running(recording->launch))
		recording_fail(recording, take_exit_status(recorder, result));
	recording_fail(recording, writer_close(recording->writer));
}

static void release(struct recorder *recorder)
{
	struct recording *recording = &recorder->recording;

	sampling_free(recording->sampling);
	usdt_finish(recording);
	tracer_free(recording->tracer);
	launch_free(recording->launch);
	stop_watcher_free(recording->stop_watcher);
	waits_free(recording->waits);
	past_waits_free(recording->past_waits);
	event_loop_free(recorder->loop);
	governor_free(recording->governor);
	flight_recorder_free(recording->flight);
	writer_free(recording->writer);
	outcome_free(recording->outcome);
	loaded_files_free(recording->files);
	plan_free(recording->plan);
	g_hash_table_unref(recording->processes);
	g_hash_table_unref(recording->threads);
	g_hash_table_unref(recording->writer_modules);
	g_free(recorder->program_path);
}

struct error *recorder_run(const struct recorder_request *request, struct recorder_result *result)
{
	__attribute__((cleanup(release))) struct recorder recorder = {
		.request = request,
		.recording = {
			.options = request->options,
			.filter = request->filter,
			.watcher = request->watcher,
			.outcome = outcome_new(),
			.past_waits = past_waits_new(),
			.processes = table_new(NULL),
			.threads = table_new(NULL),
			.writer_modules = table_new(NULL),
			.sched_events = events_want_schedule(request->filter),
		},
	};
	struct recording *recording = &recorder.recording;

	TRY(prepare(&recorder, result));
	recording_fail(recording, start(&recorder));
	bool started = !recording->failure;

	if (started)
		event_loop_run(recorder.loop);
	bool target_ended = !g_hash_table_size(recording->processes);

	detach(recording);
	leftovers_free(TAKE(recording->leftovers), target_ended);
	if (started)
		recording_fail(recording, flight_recorder_finish(recording->flight,
								 recording->outcome, target_ended));
	close_trace(&recorder, started, result);
	if (started) {
		recording_fail(recording, plan_check_patterns(recording->plan, MATCH_NOW));
		result->outcome = TAKE(recording->outcome);
	}
	return recording->failure;
}
