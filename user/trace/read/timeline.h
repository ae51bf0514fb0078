/* Merges the steps of all tasks, and the schedule, into one stream of events in time order. */
#pragma once

#include "user/trace/common/time_range.h"
#include "user/trace/read/step_queue.h"
#include "user/trace/read/task_stack.h"

/* Everything it points to must outlive the timeline. */
struct timeline_options {
	struct catalog *catalog;
	struct call_rules rules;
	struct lookahead lookahead;
	uint64_t min_sleep_ns;
	struct time_range range;
	GHashTable *tids; /* NULL for all */
	const struct trace_follower *follower;
	bool cuts_calls;	 /* the calls that are open at the end went on after it */
	uint64_t complete_until; /* UINT64_MAX unless the trace is growing */
};

struct timeline *timeline_new(const struct timeline_options *options);
void timeline_free(struct timeline *timeline);

/* False at the end, and once the trace's files hold an error. */
bool timeline_next(struct timeline *timeline, struct event *event);
struct stream_gaps timeline_gaps(const struct timeline *timeline);
/* See reader_begin_run(). */
bool timeline_begin_run(struct timeline *timeline, struct call_run *run);
bool timeline_end_run(struct timeline *timeline, const struct call_run *run);
bool timeline_is_at_end(const struct timeline *timeline);
uint64_t timeline_start_time(const struct timeline *timeline);
/* See reader_selects(). */
bool timeline_selects(const struct timeline *timeline, int tid, uint64_t time);
/* See reader_open_calls(). */
GArray *timeline_open_calls(const struct timeline *timeline, const struct trace_task *task);
