/* Decides which ends of spans are shown. Spans need not nest with calls or with each other. */
#pragma once

#include "user/trace/common/span_table.h"
#include "user/trace/read/stream.h"
#include "user/trace/symbols/function_table.h"

/* Starts zeroed but for the first two. */
struct spans {
	struct function_table *functions;
	uint64_t min_time_ns;
	struct span_table *open;
	uint64_t shown;
	/* The begin that has to come just before the latest end, or NULL. */
	struct event_details *late_begin;
};

void spans_clear(struct spans *spans);

/*
 * Takes every named event in time order, with whether the filters show it, and fills in its span
 * and its durations. Returns whether to show it: an end is shown whenever its begin was. Under -t a
 * begin is held back until its span has ended. `waited_ns` is how long the task has waited for the
 * tracer so far.
 */
bool spans_add(struct spans *spans, struct event *event, struct event_details *details,
	       uint64_t waited_ns, bool is_shown);
