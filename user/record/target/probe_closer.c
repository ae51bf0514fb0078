#include "user/record/target/probe_closer.h"

#include <sys/socket.h>

#include "user/base/auto.h"
#include "user/base/containers.h"
#include "user/record/kernel/closer.h"
#include "user/record/target/helper_process.h"

/* Each link takes an RCU grace period to close, which links that close together share. */
#define CLOSING_AT_ONCE 64
#define CLOSING_POLL_US 2000

static int compare_descriptors(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

/* Only the last close of a link is slow, so the helper waits until bputrace has closed its own. */
static _Noreturn void close_in_helper(GArray *links, int socket)
{
	GArray *kept = g_array_append_val(g_array_copy(links), socket);
	unsigned unkept = 0;

	setsid();
	(void)!chdir("/");
	helper_process_begin("probe-closer");
	g_array_sort(kept, compare_descriptors);
	ARRAY_FOREACH (const int, fd, kept) {
		if (unkept < (unsigned)*fd)
			close_range(unkept, *fd - 1, 0);
		unkept = *fd + 1;
	}
	close_range(unkept, ~0U, 0);
	shutdown(socket, SHUT_WR);
	(void)!read(socket, (char[1]){ 0 }, 1);
	ARRAY_FOREACH (const int, fd, links) {
		while (close_pending() >= CLOSING_AT_ONCE)
			g_usleep(CLOSING_POLL_US);
		close_later(*fd);
	}
	close_wait();
	_exit(0);
}

static bool fork_helper(GArray *links, int *socket)
{
	/* Otherwise the helper would inherit the closing links, and close them one by one. */
	close_wait();
	int pid = helper_process_fork(socket);

	if (pid == 0)
		close_in_helper(links, *socket);
	/* The read returns once the helper has let go of the trace's lock and of our output. */
	return pid > 0 && read(*socket, (char[1]){ 0 }, 1) == 0;
}

void probe_closer_start(GArray *links)
{
	AUTO(fd) int socket = -1;
	bool has_helper = links->len && fork_helper(links, &socket);

	ARRAY_FOREACH (const int, fd, links) {
		if (has_helper)
			close(*fd);
		else
			close_later(*fd);
	}
	g_array_unref(links);
	close_wait();
}
