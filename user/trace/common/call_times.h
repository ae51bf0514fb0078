/*
 * The arithmetic of durations, for the reader and for top. A call is timed on its thread's own
 * clock, which stops while the thread waits for the tracer.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

static inline uint64_t time_excess(uint64_t ns, uint64_t over_ns)
{
	return ns - MIN(ns, over_ns);
}

struct tracer_wait {
	uint64_t start;
	uint64_t end;
	uint64_t earlier_ns; /* the sum of the thread's waits before this one */
};

/* Reads the own clock at `time`, which must lie between the previous wait and the next. */
static inline uint64_t own_clock(const struct tracer_wait *wait, uint64_t time)
{
	return time_excess(time, wait->earlier_ns + time_excess(MIN(time, wait->end), wait->start));
}

/* An open call. `start`, and `now` below, are on the own clock. A sleep counts as a child. */
struct call_times {
	uint64_t start;
	uint64_t child_ns;
	uint64_t off_cpu_ns; /* at any depth */
};

static inline uint64_t call_total_ns(const struct call_times *call, uint64_t now)
{
	return now - call->start;
}

static inline uint64_t call_self_ns(const struct call_times *call, uint64_t total_ns)
{
	return time_excess(total_ns, call->child_ns);
}

static inline void call_add_child(struct call_times *call, uint64_t total_ns, uint64_t off_cpu_ns)
{
	call->child_ns += total_ns;
	call->off_cpu_ns += off_cpu_ns;
}
