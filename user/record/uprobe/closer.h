/* Closing a BPF link waits some 80 ms for the kernel, so links are closed side by side on threads.
 */
#pragma once

void close_later(int fd);
/* How many are not closed yet. */
unsigned close_pending(void);
/* Returns once all are closed. */
void close_wait(void);
