/* Reads TID.waits: the times when one thread waited for the tracer, in order. */
#pragma once

#include "user/trace/common/call_times.h"
#include "user/trace/parse/side_file.h"

#define NO_WAIT UINT64_MAX

struct wait_file {
	struct side_file file;
	struct tracer_wait wait; /* the current one; its start is NO_WAIT if there is none yet */
};

void wait_file_init(struct wait_file *waits, struct trace_files *files, int tid);
/* Looks for a current wait if there is none: at first, and when the file may have grown. */
void wait_file_update(struct wait_file *waits);
/* Moves past the current wait. */
void wait_file_advance(struct wait_file *waits);

/* Reads the thread's own clock, and skips the waits that have ended. `time` must not go back. */
static inline uint64_t wait_file_own_time(struct wait_file *waits, uint64_t time)
{
	if (G_LIKELY(time <= waits->wait.start))
		return time_excess(time, waits->wait.earlier_ns);
	while (waits->wait.start != NO_WAIT && waits->wait.end <= time)
		wait_file_advance(waits);
	return own_clock(&waits->wait, time);
}
