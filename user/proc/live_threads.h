/* What /proc says about threads. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct thread_status {
	bool is_live;	   /* it is there, and not on its way out */
	char state;	   /* as ps shows it */
	uint64_t activity; /* grows as it uses the CPU or faults pages in */
};

struct thread_status thread_status(int pid, int tid);
/* Whether a signal is pending that the thread would act on. */
bool thread_has_signal(int tid);
/* The ids, as int, of the threads that are not on their way out. */
GArray *live_threads_of(int pid);
/* One of those other than `tid`, or 0. */
int live_thread_besides(int pid, int tid);
/* An address that cannot be mapped, in the gap beneath the main thread's stack. 0 if unknown. */
uint64_t stack_gap_of(int pid);
