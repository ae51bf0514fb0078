#include "user/record/event_loop.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <tracer.skel.h>

#include "user/base/progress.h"
#include "user/base/text.h"
#include "user/record/collect/dispatch.h"
#include "user/record/collect/goroutines.h"
#include "user/record/collect/signal_switches.h"
#include "user/record/collect/young_tasks.h"
#include "user/record/kernel/scheduling.h"
#include "user/record/target/own_signals.h"
#include "user/record/target/signal_safety.h"
#include "user/record/target/target_plan.h"

#define TICK_MS 25
#define SPIN_NS (100 * NS_PER_US)
#define PROBES_PER_STEP 1000
#define FLUSH_INTERVAL_NS (100 * NS_PER_MS)
/* A hit is stamped a moment before it reaches the ring. */
#define RING_LAG_NS (10 * NS_PER_MS)
/* A forked child often gives itself a new title, so its command line is reread for this long. */
#define RETITLE_NS (3 * NS_PER_SEC)
#define STRAGGLER_NOTICE_NS (2 * NS_PER_SEC)
#define TERMINATE_GRACE_NS (3 * NS_PER_SEC)

struct event_loop {
	struct event_loop_parts parts;
	struct monitor *monitor;
	sigset_t former_mask;
	int signal_fd;
	int epoll_fd;
	uint64_t signals_read_at; /* when none was last found pending */
	uint64_t fatal_signals;	  /* of --signal: the user has heard that they would kill */
	int suspending_signal;	  /* to act on, or 0 */
	int ending_signal;
	uint64_t last_tick;
	uint64_t last_flush;
	uint64_t command_end; /* 0 before, and UINT64_MAX once stragglers were mentioned */
	uint32_t last_served; /* a ticket */
	bool has_spare_cpu;
	bool announced;
	bool stopping;
	bool timed_out;
};

struct error *event_loop_new(struct event_loop_parts parts, struct event_loop **out)
{
	struct event_loop *loop = *out = g_new0(struct event_loop, 1);
	sigset_t signals;

	/* The kernel delivers the signal of a fault even while it is blocked. */
	sigfillset(&signals);
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	sigprocmask(SIG_BLOCK, &signals, &loop->former_mask);
	loop->parts = parts;
	loop->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	loop->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, loop->signal_fd,
		      &(struct epoll_event){ .events = EPOLLIN }))
		return error_errno(errno, "cannot wait for signals");
	return NULL;
}

void event_loop_free(struct event_loop *loop)
{
	struct signalfd_siginfo pending;

	if (!loop)
		return;
	while (read(loop->signal_fd, &pending, sizeof(pending)) > 0)
		continue;
	fd_cleanup(&loop->signal_fd);
	fd_cleanup(&loop->epoll_fd);
	sigprocmask(SIG_SETMASK, &loop->former_mask, NULL);
	g_free(loop);
}

void event_loop_set_monitor(struct event_loop *loop, struct monitor *monitor)
{
	loop->monitor = monitor;
}

/* Whether bputrace caused the signal itself, by its children, its writes or its limits. */
static bool is_our_own(const struct signalfd_siginfo *info)
{
	return (int)info->ssi_pid == getpid() ||
	       (info->ssi_code > 0 && (info->ssi_signo == SIGCHLD || info->ssi_signo == SIGXFSZ));
}

/* Returns whether it is one of --signal. BPF reports those in order with the hits, once it can. */
static bool take_trigger(struct event_loop *loop, const struct signalfd_siginfo *info)
{
	struct collector *collector = loop->parts.collector;

	if (!(collector->sink.signals->signals & signal_bit(info->ssi_signo)) || info->ssi_code > 0)
		return false;
	if (collector->tracer && !collector->armed_at)
		signal_switches_fire(&collector->sink, info->ssi_signo, now_ns());
	return true;
}

static void on_signal(struct event_loop *loop, const struct signalfd_siginfo *info)
{
	struct collector *collector = loop->parts.collector;
	int signal = info->ssi_signo;

	if (is_our_own(info) || take_trigger(loop, info) ||
	    flight_recorder_signal(collector->sink.flight, signal))
		return;
	/* The terminal library redraws top's display in its own handler. */
	if (signal == SIGWINCH)
		own_signal_take(signal);
	/* The command decides what a signal means. */
	if (launch_is_running(collector->launch))
		launch_pass_on(collector->launch, info, loop->signals_read_at);
	else if (own_signal_suspends(signal) && !own_signal_is_ignored(signal))
		loop->suspending_signal = signal;
	else if (stop_watcher_has_sent(loop->parts.stop_watcher, info))
		loop->suspending_signal = SIGSTOP;
	else if (signal == SIGCONT)
		loop->suspending_signal = 0;
	else if (own_signal_ends_recording(signal))
		loop->ending_signal = signal;
	loop->stopping |= loop->ending_signal;
}

/* Acts on the pending signals, and returns whether the recording is to end. */
static bool is_interrupted(struct event_loop *loop)
{
	struct signalfd_siginfo info;
	uint64_t now = now_ns();

	while (read(loop->signal_fd, &info, sizeof(info)) == sizeof(info))
		on_signal(loop, &info);
	loop->signals_read_at = now;
	return loop->stopping;
}

int event_loop_take_early_signals(struct event_loop *loop)
{
	while (!is_interrupted(loop) && loop->suspending_signal) {
		own_signal_take(loop->suspending_signal);
		loop->suspending_signal = 0;
	}
	return loop->ending_signal;
}

void event_loop_take_early_triggers(struct event_loop *loop)
{
	struct trace_sink *sink = &loop->parts.collector->sink;
	sigset_t triggers;

	sigemptyset(&triggers);
	for (int signal = 1; signal <= MAX_SIGNAL; signal++) {
		if (sink->signals->actions[signal])
			sigaddset(&triggers, signal);
	}
	for (int signal; (signal = sigtimedwait(&triggers, NULL, &(struct timespec){ 0 })) > 0;)
		signal_switches_fire(sink, signal, now_ns());
}

static void catch_up(struct thread *thread, uint64_t time)
{
	call_filter_catch_up(thread->filter, time);
}

/* A launched process may undo the ignoring that it started with. */
static void recheck_signals(struct event_loop *loop)
{
	const struct collector *collector = loop->parts.collector;
	uint64_t all = collector->sink.signals->signals, safe = all & ~loop->fatal_signals;

	if (!safe || !collector->launch)
		return;
	VALUES_FOREACH (const struct process, process, collector->tasks.processes)
		safe = signal_safety_recheck(safe, process->pid);
	loop->fatal_signals = all & ~safe;
}

static void flush(struct event_loop *loop, uint64_t drained_until)
{
	struct collector *collector = loop->parts.collector;
	struct outcome *outcome = collector->tasks.outcome;
	const struct call_watcher *watcher = collector->sink.watcher;
	const struct recorder_observer *observer = loop->parts.observer;
	uint64_t min_time_ns = collector->sink.filters.options->min_time_ns;
	uint64_t settled = drained_until - RING_LAG_NS;

	VALUES_FOREACH (struct thread, thread, collector->tasks.threads)
		catch_up(thread, settled);
	goroutines_visit(&collector->tasks, catch_up, settled);
	VALUES_FOREACH (struct process, process, collector->tasks.processes) {
		if (drained_until - process->start_time < RETITLE_NS)
			process_update_command_line(process);
	}
	recheck_signals(loop);
	outcome_write(outcome, collector->tasks.writer);
	outcome_fail(outcome, flight_recorder_poll(collector->sink.flight, settled));
	outcome_fail(outcome, writer_flush_progress(collector->tasks.writer));
	loop->last_flush = drained_until;
	loop->timed_out |= watcher && !watcher->tick(watcher->context, drained_until, outcome);
	/* A call that has not yet lasted as long as -t is still held back. */
	if (observer && !observer->flushed(observer->context, settled - MIN(settled, min_time_ns)))
		loop->stopping = true;
}

/* A process leaves the table at its exit record, so the kernel is asked only if one was lost. */
static bool any_process_lives(const struct collector *collector)
{
	VALUES_FOREACH (const struct process, process, collector->tasks.processes) {
		if (!tracer_skeleton(collector->tracer)->bss->lost_task_records ||
		    kill(process->pid, 0) == 0 || errno != ESRCH)
			return true;
	}
	return g_hash_table_size(collector->young.tasks);
}

static void mention_stragglers(struct event_loop *loop, uint64_t now)
{
	if (loop->command_end == UINT64_MAX)
		return;
	if (!loop->command_end)
		loop->command_end = now;
	if (now - loop->command_end > STRAGGLER_NOTICE_NS) {
		notice("the command has ended, but processes that it started are still traced; Ctrl-C stops");
		loop->command_end = UINT64_MAX;
	}
}

/* Says when no more calls will be missed, so that a script can wait before it starts a load. */
static void announce(struct event_loop *loop)
{
	const struct collector *collector = loop->parts.collector;

	if (loop->announced || collector->launch || stack_dumps_are_due(&collector->dumps))
		return;
	const struct plan *plan = collector->tasks.plan;
	unsigned threads = g_hash_table_size(collector->tasks.threads);
	g_autoptr(GString) means = g_string_new(NULL);

	if (plan->probes->len)
		g_string_append_printf(means, " with %u probes", plan->probes->len);
	const char *subject = !plan->is_empty ? ""
			      : tracer_skeleton(collector->tracer)->rodata->samples_only_turns
				      ? "the event loops of "
				      : "samples of ";

	notice("recording %s%u thread%s%s; Ctrl-C stops", subject, threads, threads == 1 ? "" : "s",
	       means->str);
	loop->announced = true;
}

static void govern(struct event_loop *loop)
{
	if (!monitor_check(loop->monitor))
		return;
	/* Hundreds of links may have to be replaced, and the ring fills meanwhile. */
	do
		dispatch_drain(loop->parts.collector);
	while (monitor_advance(loop->monitor));
}

/* Returns how many probes it placed, in the first process that lacked any. */
static unsigned place_some(const struct tasks *tasks)
{
	VALUES_FOREACH (struct process, process, tasks->processes) {
		unsigned placed = process_place(process, PROBES_PER_STEP);

		if (placed)
			return placed;
	}
	return 0;
}

/* A large plan takes seconds to place, and the target traps meanwhile, so the governor runs too. */
void event_loop_attach(struct event_loop *loop)
{
	const struct tasks *tasks = &loop->parts.collector->tasks;
	size_t total = 0, placed = 1;

	while (!tasks->outcome->failure && !is_interrupted(loop) && (placed = place_some(tasks))) {
		total += placed;
		progress_show("attaching", total,
			      tasks->plan->probes->len * g_hash_table_size(tasks->processes));
		dispatch_drain(loop->parts.collector);
		govern(loop);
	}
	progress_clear();
	lifecycle_arm(loop->parts.collector);
	monitor_resume(loop->monitor);
	if (placed)
		return;
	/* The processes may have loaded libraries meanwhile. */
	VALUES_FOREACH (struct process, process, tasks->processes) {
		process_reload_modules(process);
		process_place(process, G_MAXUINT);
	}
}

static void tick(struct event_loop *loop, uint64_t now)
{
	struct collector *collector = loop->parts.collector;
	struct launch *launch = collector->launch;

	loop->last_tick = now;
	stack_dumps_retry(&collector->dumps);
	young_tasks_adopt_grown(collector, now);
	if (launch && target_has_opaque_code(collector->tasks.plan, collector->tasks.outcome))
		sampling_start_default(collector->sink.sampling);
	if (launch)
		launch_update(launch);
	if (launch && !launch_is_running(launch))
		mention_stragglers(loop, now);
}

/* Nothing would govern the probes while we are stopped, so they go first. */
static void suspend(struct event_loop *loop)
{
	struct collector *collector = loop->parts.collector;

	tracer_disarm(collector->tracer);
	dispatch_rest(collector, now_ns());
	monitor_suspend(loop->monitor, now_ns());
	lifecycle_suspend(collector);
	flush(loop, now_ns() + RING_LAG_NS);
	stop_watcher_rest(loop->parts.stop_watcher, true);
	if (!is_interrupted(loop) && loop->suspending_signal)
		own_signal_take(loop->suspending_signal);
	stop_watcher_rest(loop->parts.stop_watcher, false);
	loop->suspending_signal = 0;
	if (is_interrupted(loop))
		return;
	dispatch_rest(collector, now_ns());
	event_loop_attach(loop);
	lifecycle_resume(collector);
	loop->announced = false;
}

/* A program that starts up waits again and again, and waking us takes longer than it runs. */
static bool awaits_next_wait(struct event_loop *loop)
{
	const struct collector *collector = loop->parts.collector;
	uint32_t served = collector->waits->board->serving;
	bool has_just_served = served != loop->last_served;

	loop->last_served = served;
	return has_just_served && collector->launch && loop->has_spare_cpu &&
	       tracer_spin(collector->tracer, now_ns() + SPIN_NS);
}

void event_loop_run(struct event_loop *loop, uint64_t duration_ns)
{
	struct collector *collector = loop->parts.collector;
	const struct tracer_bpf *bpf = tracer_skeleton(collector->tracer);
	uint64_t start = now_ns();
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	cpu_set_t cpus;

	loop->has_spare_cpu = !sched_getaffinity(0, sizeof(cpus), &cpus) && CPU_COUNT(&cpus) > 1;
	scheduling_ask_for_priority();
	epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, bpf_map__fd(bpf->maps.ring), &event);
	if (collector->launch)
		epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, launch_fd(collector->launch), &event);
	while (!is_interrupted(loop) && !collector->tasks.outcome->failure &&
	       !collector->sink.filters.finished) {
		uint64_t now = now_ns();

		/* BPF wakes us through the ring only while this is set. */
		bpf->bss->tracer_asleep = true;
		bool busy = dispatch_drain(collector);

		sampling_catch_up(collector->sink.sampling, now);
		govern(loop);
		if (now - loop->last_tick >= TICK_MS * NS_PER_MS)
			tick(loop, now);
		busy |= stack_dumps_ask(&collector->dumps);
		announce(loop);
		if (now - loop->last_flush >= FLUSH_INTERVAL_NS ||
		    writer_wants_flush(collector->tasks.writer))
			flush(loop, now);
		loop->timed_out |= duration_ns && now - start >= duration_ns;
		if (loop->timed_out || !any_process_lives(collector))
			break;
		if (loop->suspending_signal) {
			suspend(loop);
		} else if (launch_is_running(collector->launch) &&
			   launch_has_stopped(collector->launch)) {
			flush(loop, now);
			launch_stop_too(collector->launch);
		} else if (!busy && !awaits_next_wait(loop)) {
			epoll_wait(loop->epoll_fd, &event, 1,
				   MIN(TICK_MS, monitor_patience_ms(loop->monitor)));
		}
	}
}

bool event_loop_await_command(struct event_loop *loop)
{
	struct launch *launch = loop->parts.collector->launch;
	uint64_t deadline = loop->timed_out ? now_ns() + TERMINATE_GRACE_NS : UINT64_MAX;

	is_interrupted(loop);
	loop->timed_out &= launch_is_running(launch);
	if (loop->timed_out)
		kill(launch_pid(launch), SIGTERM);
	while (launch_is_running(launch) && now_ns() < deadline) {
		struct pollfd sources[] = { { loop->signal_fd, POLLIN, 0 },
					    { launch_fd(launch), POLLIN, 0 } };

		if (launch_has_stopped(launch) && !loop->timed_out)
			launch_stop_too(launch);
		poll(sources, G_N_ELEMENTS(sources), TICK_MS);
		launch_update(launch);
		is_interrupted(loop);
	}
	if (launch_is_running(launch))
		notice("process %d did not end on SIGTERM and is left running", launch_pid(launch));
	return loop->timed_out;
}
