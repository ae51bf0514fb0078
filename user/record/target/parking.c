#include "user/record/target/parking.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "user/base/clock.h"
#include "user/base/containers.h"
#include "user/proc/proc.h"
#include "user/record/target/exec_file.h"
#include "user/record/target/lease.h"

#define SPAWN_OPTIONS                                                                          \
	(PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | \
	 PTRACE_O_TRACESYSGOOD)
/* How many system calls the C library and atfork handlers may make before the fork or exec. */
#define MAX_PREPARING_CALLS 64
#define ERESTARTNOINTR 513

struct tracee {
	int tid;
	struct lease lease;    /* what it waits for, if its ticket is not 0 */
	uint32_t spawn_ticket; /* of the fork or exec that it is watched for, or 0 */
	unsigned calls_left;   /* system calls until that watch is given up */
	bool is_spawning;      /* it is inside that system call */
	bool is_seized;	       /* otherwise it spins, and only its lease is kept here */
	bool is_stopped;
	int signal;	 /* that it was about to take when it stopped */
	int child;	 /* it is released first, so that its parent can ptrace it at once */
	bool is_in_exec; /* it has stopped there */
	bool has_made_calls;
	int opened[MAX_REMOTE_CALLS]; /* the descriptors that those gave it */
	unsigned opened_count;
};

struct parking {
	struct waits *waits;
	struct lease_terms terms;
	GHashTable *tracees;  /* by tid */
	uint32_t native_arch; /* of the first system call seen, which is the keeper's own child's */
};

struct parking *parking_new(struct waits *waits, int tracer_pid)
{
	struct parking *parking = g_new(struct parking, 1);

	*parking = (struct parking){ .waits = waits,
				     .terms = { waits, tracer_pid },
				     .tracees = table_new(g_free) };
	return parking;
}

static struct tracee *tracee_of(struct parking *parking, int tid)
{
	struct tracee *tracee = g_hash_table_lookup(parking->tracees, KEY(tid));

	if (!tracee) {
		tracee = g_new0(struct tracee, 1);
		tracee->tid = tid;
		g_hash_table_insert(parking->tracees, KEY(tid), tracee);
	}
	return tracee;
}

static void set_seized(struct parking *parking, struct tracee *tracee, bool is_seized)
{
	__atomic_add_fetch(&parking->waits->board->seized_threads, is_seized - tracee->is_seized,
			   __ATOMIC_SEQ_CST);
	tracee->is_seized = is_seized;
}

static void await(struct tracee *tracee, uint32_t ticket)
{
	tracee->lease = (struct lease){ ticket, tracee->tid, .since = now_ns() };
}

static void stop_watching(struct parking *parking, struct tracee *tracee, unsigned reason)
{
	wait_expire(parking->waits, tracee->spawn_ticket, reason);
	tracee->spawn_ticket = 0;
}

static bool interrupt(struct parking *parking, struct tracee *tracee)
{
	if (!tracee->is_seized && ptrace(PTRACE_SEIZE, tracee->tid, 0, SPAWN_OPTIONS))
		return false;
	set_seized(parking, tracee, true);
	ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0);
	return true;
}

void parking_take(struct parking *parking, const struct wait_report *report)
{
	struct tracee *tracee = tracee_of(parking, report->tid);
	struct lease lease = { report->ticket, report->tid, .since = now_ns() };
	unsigned flags = wait_flags(parking->waits, report->ticket);

	if (lease_is_over(&parking->terms, &lease))
		return;
	if (!(flags & WAIT_SPAWN))
		tracee->lease = lease;
	if (!(flags & WAIT_PARKABLE) || !wait_change(parking->waits, report->ticket, WAIT_SEIZING,
						     0, WAIT_ANSWERED | WAIT_EXPIRED | WAIT_PARKED))
		return;
	bool is_parked = interrupt(parking, tracee);

	if (flags & WAIT_SPAWN) {
		tracee->spawn_ticket = report->ticket;
		tracee->calls_left = MAX_PREPARING_CALLS;
		if (!is_parked)
			stop_watching(parking, tracee, 0);
	}
	wait_change(parking->waits, report->ticket, is_parked ? WAIT_PARKED : 0,
		    WAIT_SEIZING | (is_parked ? 0 : WAIT_PARKABLE), 0);
}

static bool makes_task(uint64_t call)
{
#ifdef SYS_fork
	if (call == SYS_fork || call == SYS_vfork)
		return true;
#endif
	return call == SYS_clone || call == SYS_clone3;
}

static void enter_call(struct parking *parking, struct tracee *tracee,
		       const struct __ptrace_syscall_info *call)
{
	const uint64_t *arguments = call->entry.args;
	uint64_t number = call->entry.nr;

	parking->native_arch = parking->native_arch ?: call->arch;
	tracee->is_spawning =
		call->arch == parking->native_arch &&
		(makes_task(number) || number == SYS_execve || number == SYS_execveat);
	if (!tracee->is_spawning && !tracee->calls_left--)
		stop_watching(parking, tracee, 0);
	else if (tracee->is_spawning && !makes_task(number) &&
		 (number == SYS_execve
			  ? exec_would_lose_privileges(tracee->tid, AT_FDCWD, arguments[0])
			  : exec_would_lose_privileges(tracee->tid, arguments[0], arguments[1])))
		stop_watching(parking, tracee, WAIT_PRIVILEGED);
}

/* Only a failed fork or exec gets here, since one that succeeds raises a ptrace event instead. */
static void fail_spawn(struct parking *parking, struct tracee *tracee,
		       const struct __ptrace_syscall_info *call)
{
	int code = -call->exit.rval;
	/* On ARM the probe is at the start of execvp(), so all its tries share one wait. */
	bool searches_path = call->arch == AUDIT_ARCH_ARM && (code == ENOENT || code == EACCES);

	tracee->is_spawning = false;
	if (code == ERESTARTNOINTR || code == ENOSYS || searches_path)
		tracee->calls_left = code == ERESTARTNOINTR ? tracee->calls_left : 0;
	else
		stop_watching(parking, tracee, 0);
}

static void follow_call(struct parking *parking, struct tracee *tracee)
{
	struct __ptrace_syscall_info call = { 0 };

	ptrace(PTRACE_GET_SYSCALL_INFO, tracee->tid, sizeof(call), &call);
	if (call.op == PTRACE_SYSCALL_INFO_ENTRY)
		enter_call(parking, tracee, &call);
	else if (tracee->is_spawning)
		fail_spawn(parking, tracee, &call);
}

static int other_task_of_event(const struct tracee *tracee)
{
	unsigned long tid = tracee->tid;

	ptrace(PTRACE_GETEVENTMSG, tracee->tid, 0, &tid);
	return tid;
}

static void hold_exec(struct parking *parking, struct tracee *tracee)
{
	/* A thread that makes an exec takes over the main thread's id. */
	struct tracee *caller = tracee_of(parking, other_task_of_event(tracee));

	await(tracee, caller->spawn_ticket);
	tracee->is_in_exec = true;
	caller->spawn_ticket = 0;
	stop_watching(parking, tracee, 0);
	set_seized(parking, caller, caller == tracee);
}

static void hold_fork(struct parking *parking, struct tracee *tracee)
{
	struct tracee *child = tracee_of(parking, other_task_of_event(tracee));

	/* It may have stopped before its parent did, and been let go or killed since. */
	if (!child->is_seized && proc_status_number(child->tid, "TracerPid") != getpid())
		return stop_watching(parking, tracee, 0);
	set_seized(parking, child, true);
	await(child, tracee->spawn_ticket);
	tracee->child = child->tid;
	tracee->spawn_ticket = 0;
}

bool parking_handle(struct parking *parking, int tid, int status)
{
	struct tracee *tracee = g_hash_table_lookup(parking->tracees, KEY(tid));
	int event = status >> 16;

	if (!WIFSTOPPED(status) || (!event && !(tracee && tracee->is_seized))) {
		if (tracee && (WIFEXITED(status) || WIFSIGNALED(status))) {
			stop_watching(parking, tracee, 0);
			set_seized(parking, tracee, false);
			g_hash_table_remove(parking->tracees, KEY(tid));
		}
		return false;
	}
	bool is_newborn = event == PTRACE_EVENT_STOP && !(tracee && tracee->is_seized);

	tracee = tracee_of(parking, tid);
	set_seized(parking, tracee, true);
	tracee->is_stopped = true;
	tracee->signal = event || WSTOPSIG(status) == SYSTEM_CALL_STOP ? 0 : WSTOPSIG(status);
	/* A new child is held until its parent's event, which brings the real ticket. */
	if (is_newborn)
		await(tracee, wait_take_ticket(parking->waits, 0));
	/* Resuming a thread whose job is stopped would let it run, while detaching does not. */
	else if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP)
		stop_watching(parking, tracee, 0);
	else if (event == PTRACE_EVENT_EXEC)
		hold_exec(parking, tracee);
	else if (event && event != PTRACE_EVENT_STOP)
		hold_fork(parking, tracee);
	else if (WSTOPSIG(status) == SYSTEM_CALL_STOP)
		follow_call(parking, tracee);
	return true;
}

/* The board tells BPF that these system calls are not the program's. */
static void make_calls(struct parking *parking, struct remote_calls *calls, bool is_in_exec)
{
	__atomic_store_n(&parking->waits->board->borrowed_thread, calls->tid, __ATOMIC_SEQ_CST);
	remote_calls_make(calls, is_in_exec);
	__atomic_store_n(&parking->waits->board->borrowed_thread, 0, __ATOMIC_SEQ_CST);
}

bool parking_make_calls(struct parking *parking, struct remote_calls *calls)
{
	struct tracee *tracee = g_hash_table_lookup(parking->tracees, KEY(calls->tid));

	if (wait_flags(parking->waits, calls->ticket) & (WAIT_ANSWERED | WAIT_EXPIRED)) {
		calls->count = 0;
		return true;
	}
	if (!tracee || !tracee->is_in_exec || tracee->lease.ticket != calls->ticket)
		return false;
	make_calls(parking, calls, !tracee->has_made_calls);
	tracee->has_made_calls = true;
	for (unsigned i = 0; i < calls->opening_count; i++) {
		if (calls->results[i] >= 0)
			tracee->opened[tracee->opened_count++] = calls->results[i];
	}
	return true;
}

static void close_opened(struct parking *parking, struct tracee *tracee)
{
	struct remote_calls calls = { .tid = tracee->tid, .count = tracee->opened_count };

	for (unsigned i = 0; i < calls.count; i++)
		calls.calls[i] = (struct system_call){ SYS_close, { tracee->opened[i] } };
	if (calls.count)
		make_calls(parking, &calls, false);
	tracee->opened_count = 0;
	tracee->is_in_exec = tracee->has_made_calls = false;
}

void parking_finish(struct parking *parking)
{
	VALUES_FOREACH (struct tracee, tracee, parking->tracees)
		close_opened(parking, tracee);
}

/* Resumes a thread whose wait is over. Returns whether the keeper is done with it. */
static int release(G_GNUC_UNUSED void *tid, void *pointer, void *context)
{
	struct parking *parking = context;
	struct tracee *tracee = pointer;

	if (tracee->lease.ticket && lease_is_over(&parking->terms, &tracee->lease))
		tracee->lease.ticket = 0;
	if (tracee->lease.ticket || !tracee->is_seized)
		return !tracee->lease.ticket;
	const struct tracee *child = g_hash_table_lookup(parking->tracees, KEY(tracee->child));

	if (!tracee->is_stopped || (child && child->is_seized))
		return false;
	tracee->is_stopped = false;
	close_opened(parking, tracee);
	/* If this fails the thread was killed, and its end is still to be reported to us. */
	if (ptrace(tracee->spawn_ticket ? PTRACE_SYSCALL : PTRACE_DETACH, tracee->tid, 0,
		   tracee->signal) ||
	    tracee->spawn_ticket)
		return false;
	set_seized(parking, tracee, false);
	return true;
}

bool parking_release(struct parking *parking)
{
	/* A parent can go once its child has. */
	while (g_hash_table_foreach_remove(parking->tracees, release, parking))
		continue;
	VALUES_FOREACH (const struct tracee, tracee, parking->tracees) {
		if (tracee->lease.ticket)
			return true;
	}
	return false;
}
