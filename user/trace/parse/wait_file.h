/* The waits of one thread for the tracer, in time order. */
#pragma once

#include "schema/trace_format.h"
#include "user/trace/parse/side_file.h"

#define NO_WAIT UINT64_MAX

struct wait_file {
	struct side_file file;
	struct wait_record wait; /* the current one; its start is NO_WAIT if there is none yet */
	uint64_t earlier_ns;	 /* the length of those before it */
};

void wait_file_init(struct wait_file *waits, struct trace_files *files, int tid);
void wait_file_clear(struct wait_file *waits);
/* Looks for a current wait if there is none: at first, and when the file may have grown. */
void wait_file_update(struct wait_file *waits);
/* Moves past the current wait. */
void wait_file_advance(struct wait_file *waits);
/* How long the thread had waited by `time`. Moves past the waits that had ended by then. */
uint64_t wait_file_total(struct wait_file *waits, uint64_t time);

/* The time on a clock that stops while the thread waits. `time` must not go back. */
static inline uint64_t wait_file_own_time(struct wait_file *waits, uint64_t time)
{
	uint64_t waited_ns = G_UNLIKELY(time > waits->wait.start) ? wait_file_total(waits, time)
								  : waits->earlier_ns;

	return time - MIN(time, waited_ns);
}
