#include "user/record/kernel/closer.h"

#include <pthread.h>
#include <unistd.h>

#include "user/base/containers.h"
#include "user/base/progress.h"

/* More than a process has links: a close that waits for a held thread must not delay the others. */
#define MAX_THREADS 1200
/* Their stacks have to fit into a 32-bit address space. */
#define MAX_THREADS_32_BITS 64
#define POLL_US 1000
#define MAX_IDLE_LINKS 8

struct job {
	GList in_queue;
	GDestroyNotify release;
};

/* GLib's thread pools do not survive a fork, so each thread here ends when the queue is empty. */
static GMutex lock;
static GQueue jobs, retired;
static unsigned threads;
static GHashTable *companions; /* by descriptor */

static struct {
	bool (*is_due)(void *context);
	void *context;
	GQueue links;
} postponing;

static void *run_jobs(G_GNUC_UNUSED void *unused)
{
	g_mutex_lock(&lock);
	for (struct job *job; (job = (struct job *)g_queue_pop_head_link(&jobs)); g_free(job)) {
		g_mutex_unlock(&lock);
		job->release(job->in_queue.data);
		g_mutex_lock(&lock);
	}
	threads--;
	g_mutex_unlock(&lock);
	return NULL;
}

void release_later(GDestroyNotify release, void *links)
{
	struct job job = { { .data = links }, release };
	pthread_t thread;

	g_mutex_lock(&lock);
	g_queue_push_tail_link(&jobs, g_memdup2(&job, sizeof(job)));
	bool started = threads < (sizeof(void *) > 4 ? MAX_THREADS : MAX_THREADS_32_BITS) &&
		       !pthread_create(&thread, NULL, run_jobs, NULL) && !pthread_detach(thread);
	/* If the system allows no thread at all, the caller has to do the work. */
	bool is_alone = !started && !threads;

	threads += started || is_alone;
	g_mutex_unlock(&lock);
	if (is_alone)
		run_jobs(NULL);
}

static void close_one(void *fd)
{
	close(GPOINTER_TO_INT(fd));
}

void close_postponed(void)
{
	while (postponing.links.length)
		release_later(close_one, g_queue_pop_head(&postponing.links));
}

void close_together(int fd, int companion)
{
	if (!companions)
		companions = table_new(NULL);
	g_hash_table_insert(companions, KEY(fd), KEY(companion));
}

static void enqueue(GQueue *links, int fd)
{
	void *companion;

	g_queue_push_tail(links, GINT_TO_POINTER(fd));
	if (companions && g_hash_table_steal_extended(companions, KEY(fd), NULL, &companion))
		g_queue_push_tail(links, companion);
}

void close_later(int fd)
{
	enqueue(&postponing.links, fd);
	if (!postponing.is_due || !postponing.is_due(postponing.context))
		close_postponed();
}

void close_postpone(int fd)
{
	enqueue(&postponing.links, fd);
	if (!postponing.is_due || postponing.links.length > MAX_IDLE_LINKS)
		close_postponed();
}

void close_postpone_when(bool (*has_no_target)(void *context), void *context)
{
	postponing.is_due = has_no_target;
	postponing.context = context;
}

GArray *close_take_postponed(void)
{
	GArray *links = ARRAY_NEW(int);

	postponing.is_due = NULL;
	while (postponing.links.length) {
		int fd = GPOINTER_TO_INT(g_queue_pop_head(&postponing.links));

		g_array_append_val(links, fd);
	}
	return links;
}

void close_retire(int fd)
{
	enqueue(&retired, fd);
}

unsigned close_retired_count(void)
{
	return retired.length;
}

unsigned close_pending(void)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	return threads + jobs.length;
}

void close_wait(void)
{
	unsigned total = retired.length;

	/* The latest go first, since their process may still be running into them. */
	while (retired.length)
		release_later(close_one, g_queue_pop_tail(&retired));
	for (unsigned left; (left = close_pending()); g_usleep(POLL_US)) {
		if (total)
			progress_show("removing probes", total - MIN(left, total), total);
	}
	progress_clear();
}
