#include "user/record/closer.h"

#include <glib.h>
#include <unistd.h>

/* More than a process has links: a close that waits for a held thread must not delay the others. */
#define MAX_THREADS 1200

static GThreadPool *pool;

static void close_one(void *fd_plus_one, G_GNUC_UNUSED void *unused)
{
	close(GPOINTER_TO_INT(fd_plus_one) - 1);
}

void close_later(int fd)
{
	if (!pool)
		pool = g_thread_pool_new(close_one, NULL, MAX_THREADS, FALSE, NULL);
	g_thread_pool_push(pool, GINT_TO_POINTER(fd + 1), NULL);
}

void close_wait(void)
{
	if (pool)
		g_thread_pool_free(g_steal_pointer(&pool), FALSE, TRUE);
}
