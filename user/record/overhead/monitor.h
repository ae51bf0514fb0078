/* Measures what the probes cost the targets: by window for the governor, and in total. */
#pragma once

#include "user/record/overhead/governor.h"
#include "user/record/task/process.h"

/* All but the first four fields start as zero. */
struct monitor {
	struct governor *governor;
	struct tasks *tasks;
	struct tracer *tracer;
	uint64_t window_start;
	uint64_t cpu_at_start;	/* 0 in the first window */
	uint64_t emulated_hits; /* in the earlier windows */
	uint64_t stepped_hits;
};

/*
 * Has the governor judge the window so far, and the sources mute what it picks. Call it every few
 * dozen milliseconds. If it returns true, start a new window once the muted probes are removed.
 */
bool monitor_check(struct monitor *monitor);
/* Takes one short step in removing muted probes. Returns false if none was left to take. */
bool monitor_remove_muted(struct monitor *monitor);
void monitor_start_window(struct monitor *monitor);
/* Once the tracer is disarmed: estimates the total cost, for the trace and the outcome. */
void monitor_finish(struct monitor *monitor);
