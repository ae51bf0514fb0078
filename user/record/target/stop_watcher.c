#include "user/record/target/stop_watcher.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "user/proc/proc.h"
#include "user/record/target/helper_process.h"

#define LOOK_INTERVAL_MS 250
#define LOOKS_AT_A_STOP 4

struct stop_watcher {
	int pid;
	int socket; /* takes a bool: whether to rest */
};

static _Noreturn void watch(int socket, int tracer_pid)
{
	struct pollfd tracer = { socket, POLLIN, 0 };
	bool rests = false;

	/* It leaves the job, which may be stopped as a whole. */
	setsid();
	helper_process_begin("probe-watcher");
	for (unsigned looks = 0;;) {
		if (poll(&tracer, 1, rests ? -1 : LOOK_INTERVAL_MS) > 0 &&
		    read(socket, &rests, sizeof(rests)) <= 0)
			_exit(0);
		looks = !rests && thread_status(tracer_pid, tracer_pid).state == 'T' ? looks + 1
										     : 0;
		if (looks > LOOKS_AT_A_STOP)
			kill(tracer_pid, SIGCONT);
	}
}

struct error *stop_watcher_new(struct stop_watcher **out)
{
	AUTO(fd) int socket = -1;
	int tracer_pid = getpid(), pid = helper_process_fork(&socket);

	if (pid < 0)
		return error_errno(errno, "cannot start a helper process");
	if (pid == 0)
		watch(socket, tracer_pid);
	*out = g_memdup2(&(struct stop_watcher){ pid, take_fd(&socket) }, sizeof(**out));
	return NULL;
}

void stop_watcher_free(struct stop_watcher *watcher)
{
	if (!watcher)
		return;
	close(watcher->socket);
	waitpid(watcher->pid, NULL, 0);
	g_free(watcher);
}

bool stop_watcher_has_sent(const struct stop_watcher *watcher, const struct signalfd_siginfo *info)
{
	return watcher && info->ssi_signo == SIGCONT && (int)info->ssi_pid == watcher->pid;
}

void stop_watcher_rest(struct stop_watcher *watcher, bool rests)
{
	if (watcher)
		send(watcher->socket, &rests, sizeof(rests), MSG_NOSIGNAL);
}
