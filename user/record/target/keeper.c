#include "user/record/target/keeper.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "user/proc/proc.h"
#include "user/record/kernel/scheduling.h"
#include "user/record/target/helper_process.h"
#include "user/record/target/own_signals.h"
#include "user/record/target/parking.h"
#include "user/record/target/signal_relay.h"

#define TICK_MS 5
#define MAX_REAPED 4096

struct keeper {
	struct keeper_setup setup;
	struct parking *parking;
	struct signal_relay relay;
	struct remote_calls calls; /* that are still to be made, if there are any */
	bool has_started;
};

/* What wait4() has said and the keeper has not yet acted on. */
static struct {
	struct {
		int tid;
		int status;
	} tasks[MAX_REAPED];
	volatile sig_atomic_t count;
	struct job_state *job;
} reaped;

/*
 * A signal handler, so that it runs during PTRACE_SEIZE too. That call waits for an exec in the
 * same process, and an exec waits until the threads that it has killed are reaped by their tracer.
 */
static void reap(G_GNUC_UNUSED int signal)
{
	int saved_errno = errno, status, tid;
	struct rusage usage;

	while (reaped.count < MAX_REAPED &&
	       (tid = wait4(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL, &usage)) > 0) {
		reaped.tasks[reaped.count].tid = tid;
		reaped.tasks[reaped.count++].status = status;
		if (tid == reaped.job->pid)
			reaped.job->usage = usage;
	}
	errno = saved_errno;
}

static void follow_job(struct keeper *keeper, int status)
{
	struct job_state *job = keeper->setup.job;

	job->status = status;
	__atomic_store_n(&job->stop_signal, WIFSTOPPED(status) ? WSTOPSIG(status) : 0,
			 __ATOMIC_SEQ_CST);
	__atomic_add_fetch(&job->stops, WIFSTOPPED(status), __ATOMIC_SEQ_CST);
	__atomic_store_n(&job->has_ended, WIFEXITED(status) || WIFSIGNALED(status),
			 __ATOMIC_SEQ_CST);
	send(keeper->setup.socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void handle_reaped(struct keeper *keeper)
{
	reap(0);
	for (int i = 0; i < reaped.count; i++) {
		if (!parking_handle(keeper->parking, reaped.tasks[i].tid, reaped.tasks[i].status) &&
		    reaped.tasks[i].tid == keeper->setup.job->pid)
			follow_job(keeper, reaped.tasks[i].status);
	}
	reaped.count = 0;
}

static void take_wait(struct keeper *keeper, const struct wait_report *report)
{
	own_signal_mask(SIG_UNBLOCK, SIGCHLD);
	parking_take(keeper->parking, report);
	own_signal_mask(SIG_BLOCK, SIGCHLD);
	handle_reaped(keeper);
}

static int take_report(void *context, void *report, size_t size)
{
	struct keeper *keeper = context;

	if (size == sizeof(struct signal_report))
		signal_relay_witness(&keeper->relay, report);
	else
		take_wait(keeper, report);
	return 0;
}

/* Returns false once the tracer has gone. */
static bool take_requests(struct keeper *keeper)
{
	struct keeper_request request;
	ssize_t size;

	while ((size = recv(keeper->setup.socket, &request, sizeof(request), MSG_DONTWAIT)) > 0) {
		if (!request.start_ticket) {
			signal_relay_request(&keeper->relay, &request.signal,
					     request.arrived_after);
			continue;
		}
		take_wait(keeper,
			  &(struct wait_report){ request.start_ticket, keeper->setup.job->pid });
		keeper->has_started = send(keeper->setup.gate, "", 1, MSG_NOSIGNAL) > 0;
	}
	return size < 0 && errno == EAGAIN;
}

/* The tracer hears of an exec before the process has stopped there. */
static void make_calls(struct keeper *keeper)
{
	int socket = keeper->setup.waits->keepers_socket;

	recv(socket, &keeper->calls, sizeof(keeper->calls), MSG_DONTWAIT);
	if (!keeper->calls.count || !parking_make_calls(keeper->parking, &keeper->calls))
		return;
	send(socket, &keeper->calls, sizeof(keeper->calls), MSG_DONTWAIT | MSG_NOSIGNAL);
	keeper->calls.count = 0;
}

/* Returns whether there is more to do within a tick. */
static bool relay_signals(struct keeper *keeper)
{
	struct job_state *job = keeper->setup.job;
	/* SIGCONT is repeated, since the first may arrive before the tracer has stopped. */
	bool wakes_tracer =
		__atomic_load_n(&job->tracer_is_stopped, __ATOMIC_SEQ_CST) && !job->stop_signal;

	if (wakes_tracer)
		kill(keeper->setup.tracer_pid, SIGCONT);
	/* The id of a command that has ended may be another process's by now. */
	return (!job->has_ended && signal_relay_send(&keeper->relay)) || wakes_tracer;
}

_Noreturn void keeper_run(const struct keeper_setup *setup)
{
	struct keeper keeper = { *setup, parking_new(setup->waits, setup->tracer_pid),
				 .relay = { setup->job->pid } };
	struct ring_buffer *reports =
		ring_buffer__new(setup->waits->reports_fd, take_report, &keeper, NULL);
	sigset_t no_signals;

	helper_process_begin("probe-keeper");
	scheduling_ask_for_priority();
	reaped.job = setup->job;
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = reap }, NULL);
	sigemptyset(&no_signals);
	struct pollfd sources[] = { { setup->socket, POLLIN, 0 },
				    { setup->waits->reports_fd, POLLIN, 0 },
				    { setup->waits->answers_fd, POLLIN, 0 },
				    { setup->waits->keepers_socket, POLLIN, 0 } };

	for (eventfd_t answers; reports && take_requests(&keeper);) {
		eventfd_read(setup->waits->answers_fd, &answers);
		ring_buffer__consume(reports);
		handle_reaped(&keeper);
		make_calls(&keeper);
		bool is_busy = parking_release(keeper.parking);

		is_busy |= relay_signals(&keeper);
		/* A job stop that ptrace hid shows up after the detach, without a SIGCHLD. */
		reap(0);
		if (reaped.count)
			continue;
		ppoll(sources, G_N_ELEMENTS(sources),
		      is_busy ? &(struct timespec){ .tv_nsec = TICK_MS * 1000000 } : NULL,
		      &no_signals);
	}
	/* A killed tracer is our parent until its links are gone, and vital waits last as long. */
	while (parking_release(keeper.parking) && getppid() == setup->tracer_pid &&
	       !thread_status(setup->tracer_pid, setup->tracer_pid).is_live)
		g_usleep(TICK_MS * 1000);
	if (!keeper.has_started && !setup->job->has_ended && kill(setup->job->pid, SIGKILL) == 0)
		waitpid(setup->job->pid, NULL, __WALL);
	parking_finish(keeper.parking);
	/* The kernel detaches from the threads that are left. */
	_exit(0);
}
