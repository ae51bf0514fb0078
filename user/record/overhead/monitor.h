/* Measures what tracing costs the targets, and has the sources carry out the governor's verdicts.
 */
#pragma once

#include "user/record/collect/lifecycle.h"
#include "user/record/overhead/governor.h"

struct monitor_setup {
	struct governor *governor;
	struct collector *collector;
	struct hit_costs *costs; /* it keeps these up to date, for the sources */
	bool has_display;	 /* a display owns the terminal, and says itself what is muted */
};

/* Call it before any probe is placed. The collector has its writer. */
struct monitor *monitor_new(const struct monitor_setup *setup);
void monitor_free(struct monitor *monitor);

/* How long the monitor can wait for its next monitor_check(). */
unsigned monitor_patience_ms(const struct monitor *monitor);
/*
 * Has the governor judge the period so far. If it returns true, probes are being muted or coming
 * back: call monitor_advance() until that returns false, and drain the ring before each call.
 */
bool monitor_check(struct monitor *monitor);
bool monitor_advance(struct monitor *monitor);

/* The tracer has been armed, or is about to be disarmed for a while. */
void monitor_resume(struct monitor *monitor);
void monitor_suspend(struct monitor *monitor, uint64_t time);
/* Once the tracer is disarmed: estimates the total cost, for the trace and the outcome. */
void monitor_finish(struct monitor *monitor, uint64_t time);
