#include "user/record/uprobe/leftovers.h"

#include <sys/socket.h>

#include "user/record/kernel/closer.h"
#include "user/record/kernel/privileges.h"
#include "user/record/target/helper_process.h"

/* Each leftover probe adds a little to the hits at its site. */
#define MAX_PROBES_LEFT (1 << 18)
#define MAX_LINKS_LEFT 4096
/* Each link takes an RCU grace period to close, which links that close together share. */
#define CLOSING_AT_ONCE 64
#define CLOSING_POLL_US 2000

void leftovers_add(struct leftovers *leftovers, int fd, unsigned probes)
{
	g_array_append_val(leftovers->links, fd);
	leftovers->probes += probes;
}

void leftovers_make_room(struct leftovers *leftovers)
{
	if (leftovers->probes > MAX_PROBES_LEFT ||
	    leftovers->links->len > MIN(MAX_LINKS_LEFT, file_limit_share()))
		leftovers_close(leftovers, false);
}

static int compare_descriptors(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

/* Only the last close of a link is slow, so the helper waits until bputrace has closed its own. */
static _Noreturn void close_in_helper(struct leftovers *leftovers, int socket)
{
	GArray *kept = g_array_append_val(g_array_copy(leftovers->links), socket);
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
	ARRAY_FOREACH (const int, fd, leftovers->links) {
		while (close_pending() >= CLOSING_AT_ONCE)
			g_usleep(CLOSING_POLL_US);
		close_later(*fd);
	}
	close_wait();
	_exit(0);
}

/* If no helper can be started, the links stay in `leftovers`. */
static void hand_to_helper(struct leftovers *leftovers)
{
	AUTO(fd) int socket = -1;

	/* Otherwise the helper would inherit the closing links, and close them one by one. */
	close_wait();
	int pid = helper_process_fork(&socket);

	if (pid == 0)
		close_in_helper(leftovers, socket);
	/* The read returns once the helper has let go of the trace's lock and of our output. */
	if (pid < 0 || read(socket, (char[1]){ 0 }, 1) < 0)
		return;
	ARRAY_FOREACH (const int, fd, leftovers->links)
		close(*fd);
	g_array_set_size(leftovers->links, 0);
}

void leftovers_close(struct leftovers *leftovers, bool may_linger)
{
	if (may_linger && leftovers->links->len)
		hand_to_helper(leftovers);
	ARRAY_FOREACH (const int, fd, leftovers->links)
		close_later(*fd);
	g_array_set_size(leftovers->links, 0);
	leftovers->probes = 0;
}
