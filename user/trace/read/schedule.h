/*
 * The times when threads were off the CPU or waited for the tracer: the scheduler's records and the
 * two edges of each wait, merged by time. The timeline takes them between the threads' own steps.
 */
#pragma once

#include "user/trace/parse/perf_stream.h"
#include "user/trace/parse/time_heap.h"
#include "user/trace/read/step_queue.h"
#include "user/trace/read/task_stack.h"

/* What the reader keeps for one task. */
struct thread {
	struct step_queue queue;
	struct task_stack stack;
	struct side_file wakeups;
	struct wait_file waits;
	uint64_t out_in_wait; /* when it was switched out in its current wait, or 0 */
	uint64_t born_at;     /* 0 if the trace lacks its start */
	bool is_selected;
	bool is_queued;	       /* in the heap */
	uint64_t asleep_since; /* as seen in perf_ahead; UINT64_MAX if it runs */
	GArray *left_open;
};

struct schedule {
	const struct catalog *catalog;
	const GPtrArray *threads; /* by task index */
	uint64_t min_sleep_ns;
	struct perf_stream *perf;
	struct perf_stream
		*perf_ahead;	/* reads min_sleep_ns ahead, to tell long sleeps from short ones */
	struct time_heap waits; /* the threads that have a wait ahead or are in one */
	struct event_details *details; /* of the latest record */
};

/* What comes next in a schedule. Both times are UINT64_MAX if nothing does. */
struct schedule_item {
	uint64_t time;
	uint64_t steps_before;		  /* the threads' steps before this time come first */
	const struct perf_record *record; /* NULL for the edge of a wait */
};

void schedule_init(struct schedule *schedule, const struct catalog *catalog,
		   const GPtrArray *threads, uint64_t min_sleep_ns);
void schedule_clear(struct schedule *schedule);
/* These two pick up what was added to the scheduler's files, and to one thread's waits. */
void schedule_update(struct schedule *schedule);
void schedule_update_thread(struct schedule *schedule, struct thread *thread);
/* Returns NULL if the trace has no such thread. */
struct thread *schedule_find_thread(const struct schedule *schedule, int tid);

struct schedule_item schedule_peek(const struct schedule *schedule);
/* Returns whether it filled in `event`. An item with more events stays for the next call. */
bool schedule_take(struct schedule *schedule, const struct perf_record *record,
		   struct event *event);
