/* Pairs the ends of spans, which need not nest with calls or with each other. */
#pragma once

#include "user/trace/read/stream.h"

/* Starts zeroed. */
struct spans {
	GHashTable *open; /* identity -> array of struct open_span, which is never empty */
	uint64_t shown;
};

void spans_clear(struct spans *spans);

/*
 * Takes every named event in time order, with whether the filters show it, and fills in its span
 * and begin time. Returns whether to show it: an end is shown whenever its begin was.
 * `waited_ns` is how long the task has waited for the tracer so far.
 */
bool spans_add(struct spans *spans, const struct trace_task *task, uint64_t time,
	       uint64_t waited_ns, struct event_details *details, bool is_shown);
