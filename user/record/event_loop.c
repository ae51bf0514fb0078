#include "user/record/event_loop.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/base/units.h"
#include "user/record/attachment.h"
#include "user/record/collect/dispatch.h"
#include "user/record/collect/process.h"
#include "user/record/collect/scheduling.h"
#include "user/record/collect/stack_dumps.h"
#include "user/record/overhead/governor.h"
#include "user/record/target/own_signals.h"

#define TICK_MS 25
#define FLUSH_INTERVAL_NS (100 * NS_PER_MS)
/* A hit is stamped a moment before it reaches the ring. */
#define RING_LAG_NS (10 * NS_PER_MS)
/* A forked child often gives itself a new title. */
#define RETITLE_NS (3 * NS_PER_SEC)
#define STRAGGLER_NOTICE_NS (2 * NS_PER_SEC)
#define TERMINATE_GRACE_NS (3 * NS_PER_SEC)

struct event_loop {
	struct recording *recording;
	const struct recorder_observer *observer;
	sigset_t former_mask;
	int signal_fd;
	int epoll_fd;
	uint64_t signals_read_at; /* when none was last found pending */
	int suspending_signal;	  /* to act on, or 0 */
	int ending_signal;
	uint64_t last_tick;
	uint64_t last_flush;
	uint64_t command_end;
	bool announced;
	bool stopping;
	bool timed_out;
};

struct error *event_loop_new(struct recording *recording, const struct recorder_observer *observer,
			     struct event_loop **out)
{
	struct event_loop *loop = *out = g_new0(struct event_loop, 1);
	sigset_t signals;

	/* A fault of our own is delivered all the same. */
	sigfillset(&signals);
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	sigprocmask(SIG_BLOCK, &signals, &loop->former_mask);
	loop->recording = recording;
	loop->observer = observer;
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

static bool command_runs(const struct recording *recording)
{
	return recording->launch && launch_is_running(recording->launch);
}

/* The news of our own children, writes and limits. */
static bool is_our_own(const struct signalfd_siginfo *info)
{
	return (int)info->ssi_pid == getpid() ||
	       (info->ssi_code > 0 && (info->ssi_signo == SIGCHLD || info->ssi_signo == SIGXFSZ));
}

static void on_signal(struct event_loop *loop, const struct signalfd_siginfo *info)
{
	struct recording *recording = loop->recording;
	int signal = info->ssi_signo;

	if (is_our_own(info) || flight_recorder_signal(recording->flight, signal))
		return;
	/* For top's display. */
	if (signal == SIGWINCH)
		own_signal_take(signal);
	/* The command decides what a signal means. */
	if (command_runs(recording))
		launch_pass_on(recording->launch, info, loop->signals_read_at);
	else if (own_signal_suspends(signal) && !own_signal_is_ignored(signal))
		loop->suspending_signal = signal;
	else if (stop_watcher_has_sent(recording->stop_watcher, info))
		loop->suspending_signal = SIGSTOP;
	else if (signal == SIGCONT)
		loop->suspending_signal = 0;
	else if (own_signal_ends_recording(signal))
		loop->ending_signal = signal;
	loop->stopping |= loop->ending_signal;
}

bool event_loop_interrupted(struct event_loop *loop)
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
	while (!event_loop_interrupted(loop) && loop->suspending_signal) {
		own_signal_take(loop->suspending_signal);
		loop->suspending_signal = 0;
	}
	return loop->ending_signal;
}

static void flush(struct event_loop *loop, uint64_t drained_until)
{
	struct recording *recording = loop->recording;
	uint64_t settled = drained_until - RING_LAG_NS;

	VALUES_FOREACH (struct thread, thread, recording->threads)
		call_filter_catch_up(thread->filter, settled);
	VALUES_FOREACH (struct process, process, recording->processes) {
		if (drained_until - process->start_time < RETITLE_NS)
			process_update_command_line(process);
	}
	outcome_write(recording->outcome, recording->writer);
	recording_fail(recording, flight_recorder_poll(recording->flight, settled));
	recording_fail(recording, writer_flush_progress(recording->writer));
	loop->last_flush = drained_until;
	if (recording->watcher && !recording->watcher->tick(recording->watcher->context,
							    drained_until, recording->outcome))
		loop->timed_out = true;
	/* A call that has not yet lasted as long as -t is still held back. */
	if (loop->observer &&
	    !loop->observer->flushed(loop->observer->context,
				     settled - MIN(settled, recording->filter->min_time_ns)))
		loop->stopping = true;
}

/* Only needed if the record of a process's end was lost. */
static bool any_process_lives(const struct recording *recording)
{
	VALUES_FOREACH (const struct process, process, recording->processes) {
		if (!tracer_lost_task_records(recording->tracer) || kill(process->pid, 0) == 0 ||
		    errno != ESRCH)
			return true;
	}
	return false;
}

static void mention_stragglers(struct event_loop *loop, uint64_t now)
{
	if (!loop->recording->launch || command_runs(loop->recording) ||
	    loop->command_end == UINT64_MAX)
		return;
	if (!loop->command_end)
		loop->command_end = now;
	if (now - loop->command_end > STRAGGLER_NOTICE_NS) {
		notice("the command has ended, but processes that it started are still traced; Ctrl-C stops");
		loop->command_end = UINT64_MAX;
	}
}

/* From here on no call is missed, which a script that starts a load may want to wait for. */
static void announce(struct event_loop *loop)
{
	const struct recording *recording = loop->recording;

	if (loop->announced || recording->launch || stack_dumps_are_due(recording))
		return;
	unsigned threads = g_hash_table_size(recording->threads);
	g_autoptr(GString) means = g_string_new(NULL);

	if (recording->plan->probes->len)
		g_string_append_printf(means, " with %u probes", recording->plan->probes->len);
	notice("recording %s%u thread%s%s; Ctrl-C stops",
	       recording->plan->is_empty ? "samples of " : "", threads, threads == 1 ? "" : "s",
	       means->str);
	loop->announced = true;
}

static void tick(struct event_loop *loop, uint64_t now)
{
	loop->last_tick = now;
	governor_check(loop->recording);
	cost_count_hits(loop->recording, now);
	stack_dumps_retry(loop->recording);
	if (loop->recording->launch)
		launch_update(loop->recording->launch);
	mention_stragglers(loop, now);
}

static bool is_interrupted(void *loop)
{
	return event_loop_interrupted(loop);
}

/* Nothing would govern the probes while we are stopped, so they go first. */
static void suspend(struct event_loop *loop)
{
	struct recording *recording = loop->recording;

	attachment_suspend(recording);
	flush(loop, now_ns() + RING_LAG_NS);
	stop_watcher_rest(recording->stop_watcher, true);
	if (!event_loop_interrupted(loop) && loop->suspending_signal)
		own_signal_take(loop->suspending_signal);
	stop_watcher_rest(recording->stop_watcher, false);
	loop->suspending_signal = 0;
	if (event_loop_interrupted(loop))
		return;
	dispatch_rest(recording, now_ns());
	attachment_place(recording, is_interrupted, loop);
	attachment_resume(recording);
	loop->announced = false;
}

void event_loop_run(struct event_loop *loop)
{
	struct recording *recording = loop->recording;
	uint64_t duration = recording->options->duration_ns, start = now_ns();
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };

	scheduling_ask_for_priority();
	epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, tracer_wakeup_fd(recording->tracer), &event);
	if (recording->launch)
		epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, launch_fd(recording->launch), &event);
	while (!event_loop_interrupted(loop) && !recording->failure &&
	       !recording->filter_state.finished) {
		uint64_t now = now_ns();

		tracer_will_sleep(recording->tracer);
		bool busy = dispatch_drain(recording);

		sampling_catch_up(recording->sampling, now);
		if (now - loop->last_tick >= TICK_MS * NS_PER_MS)
			tick(loop, now);
		busy |= stack_dumps_ask(recording);
		announce(loop);
		if (now - loop->last_flush >= FLUSH_INTERVAL_NS ||
		    writer_wants_flush(recording->writer))
			flush(loop, now);
		loop->timed_out |= duration && now - start >= duration;
		if (loop->timed_out || !any_process_lives(recording))
			break;
		if (loop->suspending_signal) {
			suspend(loop);
		} else if (command_runs(recording) && launch_has_stopped(recording->launch)) {
			flush(loop, now);
			launch_stop_too(recording->launch);
		} else if (!busy) {
			epoll_wait(loop->epoll_fd, &event, 1, TICK_MS);
		}
	}
}

void event_loop_await_command(struct event_loop *loop)
{
	struct recording *recording = loop->recording;
	uint64_t deadline = loop->timed_out ? now_ns() + TERMINATE_GRACE_NS : UINT64_MAX;

	event_loop_interrupted(loop);
	loop->timed_out &= command_runs(recording);
	if (loop->timed_out)
		kill(launch_pid(recording->launch), SIGTERM);
	while (command_runs(recording) && now_ns() < deadline) {
		struct pollfd sources[] = { { loop->signal_fd, POLLIN, 0 },
					    { launch_fd(recording->launch), POLLIN, 0 } };

		if (launch_has_stopped(recording->launch) && !loop->timed_out)
			launch_stop_too(recording->launch);
		poll(sources, G_N_ELEMENTS(sources), TICK_MS);
		launch_update(recording->launch);
		event_loop_interrupted(loop);
	}
	if (command_runs(recording))
		notice("process %d did not end on SIGTERM and is left running",
		       launch_pid(recording->launch));
}

bool event_loop_timed_out(const struct event_loop *loop)
{
	return loop->timed_out;
}
