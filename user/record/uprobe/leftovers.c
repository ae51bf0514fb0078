#include "user/record/uprobe/leftovers.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>

#include "user/base/auto.h"
#include "user/base/containers.h"
#include "user/record/target/helper_process.h"
#include "user/record/uprobe/closer.h"

/* Each leftover probe adds a little to the hits at its site. */
#define MAX_PROBES_LEFT (1 << 18)
#define MAX_LINKS_LEFT 4096
/* Each link takes a grace period, and these pass side by side. */
#define CLOSING_THREADS 64

struct leftovers {
	GArray *links; /* int: descriptors */
	unsigned probes;
	int closed; /* how many of them, in the helper */
};

struct leftovers *leftovers_new(void)
{
	struct leftovers *leftovers = g_new0(struct leftovers, 1);

	leftovers->links = ARRAY_NEW(int);
	return leftovers;
}

static void close_all_later(struct leftovers *leftovers)
{
	ARRAY_FOREACH (const int, fd, leftovers->links)
		close_later(*fd);
	g_array_set_size(leftovers->links, 0);
	leftovers->probes = 0;
}

void leftovers_add(struct leftovers *leftovers, int fd, unsigned probes)
{
	g_array_append_val(leftovers->links, fd);
	leftovers->probes += probes;
}

void leftovers_make_room(struct leftovers *leftovers)
{
	if (leftovers->probes > MAX_PROBES_LEFT || leftovers->links->len > MAX_LINKS_LEFT)
		close_all_later(leftovers);
}

static void *close_links(void *context)
{
	struct leftovers *leftovers = context;

	for (unsigned next;
	     (next = g_atomic_int_add(&leftovers->closed, 1)) < leftovers->links->len;)
		close(g_array_index(leftovers->links, int, next));
	return NULL;
}

static int compare_descriptors(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

/* A link goes when its last descriptor does, so the two processes take turns. */
static _Noreturn void close_in_helper(struct leftovers *leftovers, int socket)
{
	GArray *kept = g_array_append_val(g_array_copy(leftovers->links), socket);
	pthread_t threads[CLOSING_THREADS];
	unsigned started = 0, unkept = 0;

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
	while (started < CLOSING_THREADS &&
	       pthread_create(&threads[started], NULL, close_links, leftovers) == 0)
		started++;
	close_links(leftovers);
	while (started)
		pthread_join(threads[--started], NULL);
	_exit(0);
}

/* Leaves them in place if there can be no helper. */
static void hand_to_helper(struct leftovers *leftovers)
{
	int ends[2];

	/* The helper would be the last to hold a link that is closing, and close those one by one.
	 */
	close_wait();
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return;
	AUTO(fd) int ours = ends[0];
	int pid = fork();

	if (pid == 0)
		close_in_helper(leftovers, ends[1]);
	close(ends[1]);
	/* By now it has let go of the trace's lock and of our output. */
	if (pid < 0 || read(ours, (char[1]){ 0 }, 1) < 0)
		return;
	ARRAY_FOREACH (const int, fd, leftovers->links)
		close(*fd);
	g_array_set_size(leftovers->links, 0);
}

void leftovers_free(struct leftovers *leftovers, bool may_linger)
{
	if (!leftovers)
		return;
	if (may_linger && leftovers->links->len)
		hand_to_helper(leftovers);
	close_all_later(leftovers);
	g_array_unref(leftovers->links);
	g_free(leftovers);
}
