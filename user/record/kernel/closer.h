/* Closing a BPF link waits some 80 ms for the kernel, so links are closed on parallel threads. */
#pragma once

#include <glib.h>
#include <stdbool.h>

void close_later(int fd);
/* From now on, whatever this module does with `fd` it does with `companion` too. */
void close_together(int fd, int companion);
/* The same as close_later() for links that a library holds. */
void release_later(GDestroyNotify release, void *links);
/* Whenever `has_no_target` holds, close_later() only sets its link aside. It may be NULL. */
void close_postpone_when(bool (*has_no_target)(void *context), void *context);
/* Sets aside a link that no longer fires. Our exit would wait for a close that is under way. */
void close_postpone(int fd);
/* Starts to close the links that were set aside. */
void close_postponed(void);
/* Ends the postponing, and returns the descriptors that were set aside. */
GArray *close_take_postponed(void);
/* Takes a link that does no harm in place, and leaves it open until the next close_wait(). */
void close_retire(int fd);
unsigned close_retired_count(void);
/* How many links are being closed. */
unsigned close_pending(void);
/* Returns once all are closed. A child that is forked then can use this module too. */
void close_wait(void);
