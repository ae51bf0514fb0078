/* Closing a BPF link waits some 80 ms for the kernel, so links are closed on parallel threads. */
#pragma once

#include <glib.h>

void close_later(int fd);
/* The same for links that a library holds. */
void release_later(GDestroyNotify release, void *links);
/* How many of these calls have yet to finish. */
unsigned close_pending(void);
/* Returns once all have finished. A child that is forked then can use this module too. */
void close_wait(void);
