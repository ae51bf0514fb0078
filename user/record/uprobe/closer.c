#include "user/record/uprobe/closer.h"

#include <glib.h>
#include <unistd.h>

/* More than a process has links: a close that waits for a held thread must not delay the others. */
#define MAX_THREADS 1200
/* Their stacks have to fit into a 32-bit address space. */
#define MAX_THREADS_32_BITS 64

static GThreadPool *pool;
static int pending;

static void close_one(void *fd_plus_one, G_GNUC_UNUSED void *unused)
{
	close(GPOINTER_TO_INT(fd_plus_one) - 1);
	g_atomic_int_add(&pending, -1);
}

void close_later(int fd)
{
	if (!pool)
		pool = g_thread_pool_new(close_one, NULL,
					 sizeof(void *) > 4 ? MAX_THREADS : MAX_THREADS_32_BITS,
					 FALSE, NULL);
	g_atomic_int_inc(&pending);
	g_thread_pool_push(pool, GINT_TO_POINTER(fd + 1), NULL);
}

unsigned close_pending(void)
{
	return g_atomic_int_get(&pending);
}

void close_wait(void)
{
	if (pool)
		g_thread_pool_free(g_steal_pointer(&pool), FALSE, TRUE);
}
