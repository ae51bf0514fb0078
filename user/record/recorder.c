#include "user/record/recorder.h"

#include <errno.h>
#include <sched.h>
#include <sys/wait.h>
#include <tracer.skel.h>

#include "user/base/heap.h"
#include "user/base/text.h"
#include "user/events/events.h"
#include "user/plan/model/watched.h"
#include "user/plan/patch/entry_points.h"
#include "user/plan/patch/limits.h"
#include "user/plan/unmatched.h"
#include "user/proc/proc.h"
#include "user/record/collect/dispatch.h"
#include "user/record/collect/hit_conditions.h"
#include "user/record/collect/idle_time.h"
#include "user/record/event_loop.h"
#include "user/record/js/optimisers.h"
#include "user/record/kernel/adoption.h"
#include "user/record/kernel/closer.h"
#include "user/record/kernel/privileges.h"
#include "user/record/kernel/scheduling.h"
#include "user/record/outcome/inlined_calls.h"
#include "user/record/readings/readings.h"
#include "user/record/stub/stub.h"
#include "user/record/stub/trial.h"
#include "user/record/syscall/syscall.h"
#include "user/record/target/descriptors.h"
#include "user/record/target/js_target.h"
#include "user/record/target/probe_closer.h"
#include "user/record/target/signal_safety.h"
#include "user/record/target/target_plan.h"
#include "user/record/uprobe/uprobe.h"
#include "user/record/usdt/usdt.h"
#include "user/unwind/unwinder.h"

/* Each operation goes to the sources in this order. */
static const struct source_ops *const source_table[] = {
	&optimisers_source_ops, &usdt_source_ops,    &stub_source_ops,
	&uprobe_source_ops,	&syscall_source_ops, &readings_source_ops,
};

/* Only the recorder and its event loop know all the parts of a recording. */
struct recorder {
	const struct recorder_request *request;
	const struct record_options *options;
	GArray *pids; /* those that -p names, and then their descendants; or NULL */
	struct plan *plan;
	struct outcome *outcome;
	struct collector collector;
	struct governor governor;
	struct hit_costs costs;
	struct monitor *monitor;
	struct sampling_setup sampling;
	struct stop_watcher *stop_watcher; /* only when attached and governed */
	struct event_loop *loop;
	char *program_path;
	struct module *program; /* NULL for a script */
	bool is_script;
	int planning_cpu; /* which the loader keeps off */
};

static void configure_tracer(void *context, struct tracer_bpf *bpf)
{
	const struct recorder *recorder = context;

	bpf_program__set_autoload(bpf->progs.on_waking, recorder->collector.sink.sched_events);
	bpf->rodata->trigger_signals = recorder->options->signals.signals;
	bpf_program__set_autoload(bpf->progs.on_trigger_signal, bpf->rodata->trigger_signals);
	sampling_configure(&recorder->sampling, bpf);
	syscall_source_configure(recorder->plan, bpf);
	readings_configure(recorder->plan, bpf);
	bpf->rodata->reads_values = plan_wants_details(recorder->plan) || recorder->plan->events ||
				    recorder->options->js;
}

/* Runs on a thread, since verifying takes about as long as reading a large program's symbols. */
static void *load_tracer(void *context)
{
	struct recorder *recorder = context;
	struct collector *collector = &recorder->collector;
	struct tracer_options options = {
		.buffer_bytes = recorder->options->buffer_bytes,
		.probe_capacity = recorder->plan->capacity,
		.waits = collector->waits,
		.has_keeper = collector->launch,
		.wants_stubs =
			!recorder->outcome->reason_against_stubs && !recorder->plan->is_empty,
		.sched_events = collector->sink.sched_events,
		.uretprobes = recorder->plan->options.uretprobes,
		.verbose = recorder->options->verbose,
		.configure = configure_tracer,
		.context = recorder,
	};

	scheduling_leave_cpu(recorder->planning_cpu);
	return tracer_new(&options, &collector->tracer);
}

static struct error *plan_target(struct recorder *recorder)
{
	struct loaded_files *files = recorder->collector.tasks.files;
	AUTO(process_code)
	struct process_code *code = process_code_new(recorder->plan, NULL, NULL);

	if (recorder->options->pids) {
		TRY(target_plan_processes(recorder->plan, files, recorder->options, recorder->pids,
					  code));
		recorder->program_path =
			proc_exe_path(g_array_index(recorder->options->pids, int, 0));
	} else if (!recorder->is_script) {
		/* Which signals are safe depends on the runtime, and that may be in a library. */
		TRY(target_plan_program(recorder->plan, files, recorder->program_path,
					recorder->options->signals.signals, &recorder->program));
	} else {
		TRY(js_target_check_script(recorder->plan, recorder->program_path));
	}
	return NULL;
}

/* The first patch has all the program's code searched for jumps. Here that overlaps the load. */
static void prepare_for_patches(const struct recorder *recorder)
{
	struct module *program = recorder->program;

	if (!program || recorder->outcome->reason_against_stubs ||
	    program_reason_against_stubs(program) || !module_can_be_patched(program))
		return;
	POINTERS_FOREACH (const struct probe, probe, program->plan->probes) {
		if (probe_can_be_patched(probe)) {
			entry_points_prepare(program);
			return;
		}
	}
}

static struct error *open_trace(struct recorder *recorder)
{
	struct collector *collector = &recorder->collector;
	const struct filter_options *filter = recorder->request->filter;
	unsigned actions = selector_actions(recorder->plan->selector);
	struct writer_options options = {
		.exe_name = recorder->program	     ? recorder->program->binary->path
			    : recorder->program_path ? recorder->program_path
						     : "[ended]",
		.build_id = recorder->program ? recorder->program->binary->build_id : NULL,
		.command_line = recorder->request->command_line,
		/* A view would hide the shorter calls that these triggers let through. */
		.min_time_ns = actions & (ACTION_TIME | ACTION_TRACE) ? 0 : filter->min_time_ns,
		.max_bytes = recorder->options->max_bytes,
		.history_bytes = recorder->options->flight.ring_bytes,
		.glob_patterns = filter->match == MATCH_GLOB,
	};

	TRY(writer_new(recorder->request->directory, &options, &collector->tasks.writer));
	collector->sink.flight = flight_recorder_new(
		&recorder->options->flight, collector->tasks.writer, recorder->request->directory);
	return writer_flush(collector->tasks.writer);
}

static void try_stubs(struct recorder *recorder)
{
	struct outcome *outcome = recorder->outcome;

	if (outcome->reason_against_stubs || recorder->plan->is_empty)
		return;
	if (!tracer_skeleton(recorder->collector.tracer)->rodata->has_stubs) {
		outcome->reason_against_stubs = "stubs need uprobe_multi and BTF";
		return;
	}
	AUTO(error) struct error *err = stub_trial_run(&recorder->costs.stub_ns);

	if (!err)
		return;
	outcome->reason_against_stubs = "this host does not allow patching";
	outcome_inform(outcome, "the command is traced with uprobes alone, which is slower: %s",
		       error_text(err));
}

static struct error *open_sources(struct recorder *recorder)
{
	struct collector *collector = &recorder->collector;

	recorder->governor = governor_for(recorder->options, recorder->request->filter->min_time_ns,
					  selector_actions(recorder->plan->selector));
	for (size_t i = 0; i < G_N_ELEMENTS(source_table); i++) {
		struct source *source = g_malloc0(source_table[i]->size);

		*source = (struct source){
			.ops = source_table[i],
			.plan = recorder->plan,
			.tracer = collector->tracer,
			.bpf = tracer_skeleton(collector->tracer),
			.waits = collector->waits,
			.governor = &recorder->governor,
			.costs = &recorder->costs,
			.outcome = recorder->outcome,
			.processes = table_new(g_free),
			.is_launched = collector->launch,
		};
		g_ptr_array_add(collector->tasks.sources, source);
		TRY(source->ops->open(source));
	}
	return NULL;
}

static void close_sources(struct collector *collector)
{
	POINTERS_FOREACH (struct source, source, collector->tasks.sources) {
		source->ops->close(source);
		g_hash_table_unref(source->processes);
		g_free(source);
	}
	g_ptr_array_set_size(collector->tasks.sources, 0);
}

/* Does all that can fail on bad input, before a probe is placed or an earlier trace is moved. */
static struct error *prepare(struct recorder *recorder, struct recorder_result *result)
{
	const struct recorder_request *request = recorder->request;
	struct collector *collector = &recorder->collector;

	TRY(target_check_choice(request->options, request->command));
	if (*request->command)
		TRY(target_find_command(*request->command, &recorder->program_path,
					&recorder->is_script));
	TRY(target_plan_new(request->options, request->filter, &recorder->plan));
	TRY(flight_recorder_check(&request->options->flight,
				  selector_actions(recorder->plan->selector),
				  request->options->max_bytes));
	TRY(privileges_check());
	TRY(target_list_processes(request->options, &recorder->pids));
	if (request->options->pids && overhead_limit(request->options) > 0)
		TRY(stop_watcher_new(&recorder->stop_watcher));
	TRY(waits_new(&collector->waits));
	if (*request->command)
		TRY(launch_new(recorder->program_path, request->command,
			       (struct launch_options){
				       request->options->fixed_addresses,
				       signal_safety_to_ignore(request->options->signals.signals) },
			       collector->waits, &collector->launch));
	recorder->outcome->only_samples = recorder->plan->is_empty;
	collector->tasks.linux_events = events_of_linux(request->filter);
	collector->sink.sched_events =
		(collector->tasks.linux_events & LINUX_SCHEDULE) && !recorder->plan->is_empty;
	privileges_raise_file_limit();
	TRY(event_loop_new(
		(struct event_loop_parts){ collector, recorder->stop_watcher,
					   recorder->plan->is_empty &&
							   !request->options->sampling.only_turns
						   ? NULL
						   : request->observer },
		&recorder->loop));
	collector->tasks.files = loaded_files_new(recorder->plan);
	recorder->sampling = (struct sampling_setup){
		.options = &request->options->sampling,
		.by_default = request->directory && !sampling_is_on(&request->options->sampling) &&
			      !request->options->sampling.no_default && !request->options->nop,
		.has_trace = request->directory,
		.watcher = request->sample_watcher,
		.captures_calls = (selector_actions(recorder->plan->selector) & ACTION_STACK) ||
				  events_name_functions(recorder->plan->events),
		.names_js_calls = request->options->js,
		.omits_inlined = request->filter->folding.inlined,
		.shows_stacks = selector_actions(recorder->plan->selector) & ACTION_STACK,
		.modules = recorder->plan->modules,
		.cache = recorder->plan->cache,
		.pids = recorder->pids,
		.command_pid = collector->launch ? launch_pid(collector->launch) : 0,
		.outcome = recorder->outcome,
	};

	recorder->outcome->reason_against_stubs =
		plan_reason_against_stubs(recorder->plan) ?: stub_trial_check_host();
	heap_keep_freed_memory();
	if (collector->launch)
		heap_use_huge_pages();
	recorder->planning_cpu = sched_getcpu();
	GThread *loader = g_thread_new("loader", load_tracer, recorder);

	/* If it was queued on this CPU, it has to run before it can leave. */
	sched_yield();
	AUTO(error) struct error *plan_error = plan_target(recorder);

	if (!plan_error)
		prepare_for_patches(recorder);
	AUTO(error) struct error *load_error = g_thread_join(loader);

	/* A lack of descriptors may have failed the planning too, with a misleading remedy. */
	if (load_error && (!plan_error || error_code(load_error) == EMFILE))
		return TAKE(load_error);
	if (plan_error)
		return TAKE(plan_error);
	TRY(signal_safety_check(request->options, recorder->plan));
	try_stubs(recorder);
	TRY(open_sources(recorder));
	collector->sink.filters =
		filter_state_initial(request->filter, recorder->plan->selector, &trace_sink_ops);
	collector->sink.filters.has_switches |= !!request->options->signals.signals;
	result->exit_status = -event_loop_take_early_signals(recorder->loop);
	if (result->exit_status)
		return error_new("interrupted before recording began");
	TRY(sampling_new(&recorder->sampling, collector->tracer, &collector->sink.sampling));
	return open_trace(recorder);
}

static struct error *attach(struct recorder *recorder)
{
	struct collector *collector = &recorder->collector;

	unsigned named = recorder->options->pids->len, children = recorder->pids->len - named;

	for (unsigned i = 0; i < recorder->pids->len; i++) {
		AUTO(error)
		struct error *err =
			adopt_process(collector->tracer, g_array_index(recorder->pids, int, i));

		/* A child may have ended since it was listed. */
		if (err && i < named)
			return TAKE(err);
		dispatch_drain(collector);
	}
	if (children)
		notice("following %u child process%s too; --no-follow leaves %s out", children,
		       children == 1 ? "" : "es", children == 1 ? "it" : "them");
	VALUES_FOREACH (struct process, process, collector->tasks.processes)
		SOURCES_CALL(collector->tasks.sources, plan_ahead, process);
	event_loop_attach(recorder->loop);
	return NULL;
}

static bool has_no_threads(void *tasks)
{
	return !g_hash_table_size(((const struct tasks *)tasks)->threads);
}

static struct error *start_command(struct recorder *recorder)
{
	struct collector *collector = &recorder->collector;
	unsigned kept = DESCRIPTOR_BIT(STDERR_FILENO);

	kept |= recorder->options->prints_result ? DESCRIPTOR_BIT(STDOUT_FILENO) : 0;
	kept |= collector->sink.watcher && isatty(STDIN_FILENO) ? DESCRIPTOR_BIT(STDIN_FILENO) : 0;
	TRY(adopt_process(collector->tracer, launch_pid(collector->launch)));
	event_loop_take_early_triggers(recorder->loop);
	lifecycle_arm(collector);
	monitor_resume(recorder->monitor);
	descriptors_release(kept);
	TRY(launch_start(collector->launch));
	/* Single probes that lingered would hold up the placing of the next recording's. */
	if (!tracer_single_probes(collector->tracer))
		close_postpone_when(has_no_threads, &collector->tasks);
	return NULL;
}

static struct error *start(struct recorder *recorder)
{
	struct collector *collector = &recorder->collector;
	struct tasks *tasks = &collector->tasks;

	tasks->plan = recorder->plan;
	collector->dumps = (struct stack_dumps){ tasks, tracer_skeleton(collector->tracer),
						 unwinder_new(), .is_launched = collector->launch };
	collector->wants_live_stacks = !tasks->plan->is_empty ||
				       recorder->options->sampling.off_cpu ||
				       recorder->options->sampling.only_turns;
	recorder->monitor = monitor_new(&(struct monitor_setup){
		&recorder->governor, collector, &recorder->costs, collector->sink.watcher });
	event_loop_set_monitor(recorder->loop, recorder->monitor);
	/* A snapshot cannot wait for the end. */
	if (recorder->options->flight.ring_bytes)
		inlined_calls_note(tasks->plan, tasks->outcome, tasks->writer);
	TRY(sampling_start(collector->sink.sampling, collector->tasks.writer));
	return collector->launch ? start_command(recorder) : attach(recorder);
}

static void note_losses(struct outcome *outcome, const struct tracer_bpf *bpf)
{
	if (bpf->bss->lost_switches)
		outcome_note(outcome, "%llu schedule events were lost because the buffer was full",
			     bpf->bss->lost_switches);
	if (bpf->bss->lost_task_records)
		outcome_note(
			outcome,
			"%llu forks, execs or exits were lost, so whole threads may be missing",
			bpf->bss->lost_task_records);
}

static void detach(struct recorder *recorder)
{
	struct collector *collector = &recorder->collector;

	tracer_disarm(collector->tracer);
	uint64_t end = now_ns();

	dispatch_rest(collector, end);
	VALUES_FOREACH (struct thread, thread, collector->tasks.threads)
		thread_end_wait(thread, end);
	monitor_finish(recorder->monitor, end);
	monitor_free(TAKE(recorder->monitor));
	sampling_finish(collector->sink.sampling, end);
	lifecycle_finish(collector, end);
	target_note_gaps(recorder->plan, recorder->outcome);
	note_losses(recorder->outcome, tracer_skeleton(collector->tracer));
}

static struct error *take_exit_status(const struct collector *collector, bool was_ended,
				      struct recorder_result *result)
{
	struct rusage usage;
	int status;

	TRY(launch_status(collector->launch, &status, &usage));
	writer_set_exit(collector->tasks.writer, status, &usage);
	if (!was_ended)
		result->exit_status = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
	return NULL;
}

static void close_trace(struct recorder *recorder, bool started, struct recorder_result *result)
{
	struct collector *collector = &recorder->collector;
	struct outcome *outcome = recorder->outcome;
	struct writer *writer = collector->tasks.writer;

	outcome_fail(outcome, writer_flush(writer));
	if (outcome->failure && error_code(outcome->failure) == EFBIG &&
	    recorder->options->max_bytes) {
		outcome_note(outcome, "the recording ended early, at --max-size");
		error_free(TAKE(outcome->failure));
	} else if (outcome->failure) {
		writer_note(writer, "the recording ended early, on an error");
	}
	if (started) {
		events_report_unmatched(recorder->plan->events);
		values_report_unmatched(recorder->plan->values);
		hit_conditions_note_unmet(recorder->plan->selector, outcome);
		if (recorder->request->filter->start_disabled &&
		    !collector->sink.filters.enabled_since)
			outcome_inform(outcome, "tracing started off, and nothing switched it on");
	}
	outcome_close(outcome);
	outcome_write(outcome, writer);
	outcome_fail(outcome, writer_flush(writer));
	sampling_free(TAKE(collector->sink.sampling));
	/* The last JIT files have only now been read, and may have been refused. */
	outcome_write(outcome, writer);
	bool command_runs = launch_is_running(collector->launch);
	int signal_link = command_runs ? tracer_take_signal_link(collector->tracer) : -1;

	tracer_free(TAKE(collector->tracer));
	bool was_ended = event_loop_await_command(recorder->loop);

	if (signal_link >= 0)
		close_later(signal_link);
	if (collector->launch && started && !launch_is_running(collector->launch))
		outcome_fail(outcome, take_exit_status(collector, was_ended, result));
	outcome_fail(outcome, writer_close(writer));
}

static void release(struct recorder *recorder)
{
	struct collector *collector = &recorder->collector;

	sampling_free(collector->sink.sampling);
	close_sources(collector);
	governor_clear(&recorder->governor);
	g_hash_table_unref(collector->young.tasks);
	g_ptr_array_unref(collector->tasks.sources);
	tracer_free(collector->tracer);
	GArray *links = close_take_postponed();

	launch_free(collector->launch);
	stop_watcher_free(recorder->stop_watcher);
	waits_free(collector->waits);
	event_loop_free(recorder->loop);
	flight_recorder_free(collector->sink.flight);
	writer_free(collector->tasks.writer);
	outcome_free(recorder->outcome);
	unwinder_free(collector->dumps.unwinder);
	loaded_files_free(collector->tasks.files);
	plan_free(recorder->plan);
	g_hash_table_unref(collector->tasks.processes);
	g_hash_table_unref(collector->tasks.threads);
	g_hash_table_unref(collector->sink.writer_modules);
	call_sites_free(collector->sink.call_sites);
	g_array_unref(collector->sink.js_functions);
	g_clear_pointer(&recorder->pids, g_array_unref);
	g_free(recorder->program_path);
	/* It comes last, since a fork takes less time with less memory. */
	probe_closer_start(links);
}

struct error *recorder_run(const struct recorder_request *request, struct recorder_result *result)
{
	struct outcome *outcome = outcome_new();
	__attribute__((cleanup(release))) struct recorder recorder = { request, request->options,
								       .outcome = outcome };
	struct collector *collector = &recorder.collector;

	collector->tasks = (struct tasks){ .outcome = outcome,
					   .sources = g_ptr_array_new(),
					   .processes = table_new(NULL),
					   .threads = table_new(NULL) };
	collector->young.tasks = table_new(g_free);
	collector->sink = (struct trace_sink){ .outcome = outcome,
					       .signals = &request->options->signals,
					       .watcher = request->watcher,
					       .costs = &recorder.costs,
					       .writer_modules = table_new(NULL),
					       .call_sites = call_sites_new(),
					       .js_functions = ARRAY_NEW(struct function *),
					       .has_watch_points =
						       watch_points_exist(&request->options->watch),
					       .nop = request->options->nop };
	TRY(prepare(&recorder, result));
	outcome_fail(outcome, start(&recorder));
	bool started = !outcome->failure;

	if (started)
		event_loop_run(recorder.loop, request->options->duration_ns);
	bool target_ended = !g_hash_table_size(collector->tasks.processes);

	/* The probes of a process that lives on have to be gone when we return. */
	if (!target_ended)
		close_postpone_when(NULL, NULL);
	detach(&recorder);
	close_sources(collector);
	inlined_calls_note(recorder.plan, outcome, collector->tasks.writer);
	sampling_finish_inlined(collector->sink.sampling);
	if (started)
		outcome_fail(outcome,
			     flight_recorder_finish(collector->sink.flight, outcome, target_ended));
	close_trace(&recorder, started, result);
	if (started) {
		outcome_fail(outcome, plan_check_patterns(recorder.plan, MATCH_NOW));
		outcome_fail(outcome, watched_check(recorder.plan));
		if (outcome->unwatched_trigger)
			outcome_fail(outcome, TAKE(outcome->unwatched_trigger));
		result->outcome = TAKE(recorder.outcome);
	}
	return TAKE(outcome->failure);
}
