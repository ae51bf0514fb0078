#include "user/record/target/remote_calls.h"

#include <errno.h>
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "user/base/clock.h"

#define PATIENCE_NS (2 * NS_PER_SEC)
#define POLL_MS 20

bool remote_calls_ask(struct waits *waits, struct remote_calls *calls)
{
	struct pollfd socket = { waits->tracers_socket, POLLIN, 0 };
	uint64_t deadline = now_ns() + PATIENCE_NS;
	struct remote_calls reply;

	if (send(socket.fd, calls, sizeof(*calls), MSG_DONTWAIT) < 0)
		return false;
	while (!(wait_flags(waits, calls->ticket) & WAIT_EXPIRED) && now_ns() < deadline) {
		waits_note_progress(waits);
		poll(&socket, 1, POLL_MS);
		/* The reply to a request that was given up may come first. */
		if (recv(socket.fd, &reply, sizeof(reply), MSG_DONTWAIT) > 0 &&
		    reply.ticket == calls->ticket) {
			*calls = reply;
			return reply.count;
		}
	}
	return false;
}

/*
 * Only SIGSTOP can come in between. It is passed on, and takes effect at the detach. The end of a
 * process is left for the keeper to reap.
 */
static bool advance(int tid)
{
	for (int signal = 0, status; !ptrace(PTRACE_SYSCALL, tid, 0, signal);
	     signal = status >> 16 ? 0 : WSTOPSIG(status)) {
		siginfo_t change = { 0 };

		if (waitid(P_PID, tid, &change, WEXITED | WSTOPPED | WNOWAIT | __WALL) ||
		    change.si_code != CLD_TRAPPED ||
		    waitid(P_PID, tid, &change, WSTOPPED | WNOHANG | __WALL) || !change.si_pid)
			return false;
		status = change.si_status << 8;
		if (change.si_status == SYSTEM_CALL_STOP)
			return true;
	}
	return false;
}

void remote_calls_make(struct remote_calls *calls, bool is_in_exec)
{
	uint64_t former_mask, all = UINT64_MAX;
	bool is_blocked = !ptrace(PTRACE_GETSIGMASK, calls->tid, sizeof(all), &former_mask) &&
			  !ptrace(PTRACE_SETSIGMASK, calls->tid, sizeof(all), &all);
	bool is_ready = is_blocked && (!is_in_exec || advance(calls->tid));

	for (unsigned i = 0; i < calls->count; i++)
		calls->results[i] =
			is_ready ? stub_host->make_call(calls->tid, &calls->calls[i], advance)
				 : -ESRCH;
	if (is_blocked)
		ptrace(PTRACE_SETSIGMASK, calls->tid, sizeof(all), &former_mask);
}
