/* Decides, in the keeper, how long a thread may go on waiting for the tracer. */
#pragma once

#include "user/record/kernel/wait_board.h"

/* What the keeper has seen of the tracer. All but the first two fields start as zero. */
struct lease_terms {
	struct waits *waits;
	int tracer_pid;
	uint64_t looked_at;
	uint64_t activity; /* its CPU time and page faults */
	uint64_t active_at;
	uint32_t progress;
	uint64_t progress_at;
	bool is_in_kernel; /* in a sleep that no signal ends */
	bool is_halted;	   /* stopped, or on its way out */
};

/* One thread's wait. All but the first three fields start as zero. */
struct lease {
	uint32_t ticket;
	int tid;
	uint64_t since;
	uint64_t signals_checked_at;
	uint64_t signalled_at; /* when a signal was first seen pending, or 0 */
};

/*
 * Whether the wait is over. It expires here if the tracer is stopped, dying, blocked or long busy
 * with something else, or if the thread has a signal to take. Ask every few milliseconds.
 */
bool lease_is_over(struct lease_terms *terms, struct lease *lease);
