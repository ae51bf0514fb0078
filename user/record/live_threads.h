/* What /proc says about threads. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The ids, as int, of the threads that are not on their way out. */
GArray *live_threads_of(int pid);
bool thread_is_live(int pid, int tid);
/* One of those other than `tid`, or 0. */
int live_thread_besides(int pid, int tid);
/* An address that cannot be mapped, in the gap beneath the main thread's stack. 0 if unknown. */
uint64_t stack_gap_of(int pid);
