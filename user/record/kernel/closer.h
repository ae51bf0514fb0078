/* Closing a BPF link waits some 80 ms for the kernel, so links are closed on parallel threads. */
#pragma once

#include <glib.h>

void close_later(int fd);
/* The same for links that a library holds. */
void release_later(GDestroyNotify release, void *links);
/* Takes a link that does no harm in place, and leaves it open until the next close_wait(). */
void close_retire(int fd);
unsigned close_retired_count(void);
/* How many links are being closed. */
unsigned close_pending(void);
/* Returns once all are closed. A child that is forked then can use this module too. */
void close_wait(void);
