#include "user/record/kernel/closer.h"

#include <pthread.h>
#include <unistd.h>

/* More than a process has links: a close that waits for a held thread must not delay the others. */
#define MAX_THREADS 1200
/* Their stacks have to fit into a 32-bit address space. */
#define MAX_THREADS_32_BITS 64

struct job {
	GList in_queue;
	GDestroyNotify release;
};

/* GLib's thread pools do not survive a fork, so each thread here ends when the queue is empty. */
static GMutex lock;
static GCond thread_ended;
static GQueue jobs;
static unsigned pending, threads;

static void *run_jobs(G_GNUC_UNUSED void *unused)
{
	g_mutex_lock(&lock);
	for (struct job *job; (job = (struct job *)g_queue_pop_head_link(&jobs)); pending--) {
		g_mutex_unlock(&lock);
		job->release(job->in_queue.data);
		g_free(job);
		g_mutex_lock(&lock);
	}
	threads--;
	g_cond_signal(&thread_ended);
	g_mutex_unlock(&lock);
	return NULL;
}

void release_later(GDestroyNotify release, void *links)
{
	struct job job = { { .data = links }, release };
	pthread_t thread;

	g_mutex_lock(&lock);
	g_queue_push_tail_link(&jobs, g_memdup2(&job, sizeof(job)));
	pending++;
	if (threads < (sizeof(void *) > 4 ? MAX_THREADS : MAX_THREADS_32_BITS) &&
	    pthread_create(&thread, NULL, run_jobs, NULL) == 0) {
		pthread_detach(thread);
		threads++;
	}
	g_mutex_unlock(&lock);
}

static void close_one(void *fd)
{
	close(GPOINTER_TO_INT(fd));
}

void close_later(int fd)
{
	release_later(close_one, GINT_TO_POINTER(fd));
}

unsigned close_pending(void)
{
	return g_atomic_int_get(&pending);
}

void close_wait(void)
{
	g_mutex_lock(&lock);
	while (threads)
		g_cond_wait(&thread_ended, &lock);
	/* The caller takes what is left if no thread could be started. */
	threads++;
	g_mutex_unlock(&lock);
	run_jobs(NULL);
}
