/*
 * The arithmetic of durations, for the reader and for top. A call is timed on its thread's own
 * clock, which stops while the thread waits for the tracer.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* In a loop, interrupts stretch some hits up to 64 times. A call that is longer still is slow. */
#define LOOP_STRETCH_BITS 6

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
	uint64_t off_cpu_ns;	    /* at any depth */
	uint64_t child_overhead_ns; /* the part of child_ns that went to tracing */
	uint64_t cost_ns;	    /* of tracing; it comes off the self time */
	const void *last_callee;
};

/* A call's times, once the cost of tracing is taken out of its self time. */
struct call_split {
	uint64_t self_ns;
	uint64_t overhead_ns; /* at any depth */
};

static inline uint64_t call_total_ns(const struct call_times *call, uint64_t now)
{
	return now - call->start;
}

static inline void call_add_child(struct call_times *call, uint64_t total_ns, uint64_t off_cpu_ns)
{
	call->child_ns += total_ns;
	call->off_cpu_ns += off_cpu_ns;
}

static inline struct call_split call_split(const struct call_times *call, uint64_t total_ns)
{
	uint64_t measured_ns = time_excess(total_ns, call->child_ns);
	uint64_t taken_ns = MIN(measured_ns, call->cost_ns);

	return (struct call_split){ measured_ns - taken_ns, call->child_overhead_ns + taken_ns };
}

/*
 * Splits a call that has ended, and adds it to its caller. A cost is an average, and a hit does not
 * fall evenly on the two sides of its timestamp. So a tiny call, or the loop around it, is often
 * shorter than its cost, and to drop that excess would inflate every sum. It goes to the other side
 * instead, but no more of it than `hit_ns`, the cost of the exit, can explain.
 */
static inline struct call_split call_return(const struct call_times *call, uint64_t total_ns,
					    uint64_t hit_ns, const void *function,
					    struct call_times *caller)
{
	uint64_t measured_ns = time_excess(total_ns, call->child_ns);
	uint64_t caller_ns = time_excess(call->start - caller->start, caller->child_ns);
	uint64_t owed_ns = time_excess(caller->cost_ns, caller_ns);
	uint64_t limit_ns = hit_ns << ((caller->last_callee == function) * LOOP_STRETCH_BITS);
	uint64_t taken_ns = MIN(measured_ns, call->cost_ns + MIN(owed_ns, limit_ns));
	uint64_t settled_ns = MIN(call->cost_ns, taken_ns + hit_ns);
	uint64_t overhead_ns = call->child_overhead_ns + taken_ns;

	call_add_child(caller, total_ns, call->off_cpu_ns);
	caller->child_overhead_ns += overhead_ns;
	caller->cost_ns += settled_ns - taken_ns;
	caller->last_callee = function;
	return (struct call_split){ measured_ns - taken_ns, overhead_ns };
}

/* Makes a call's self time, and the cost in it, its caller's. */
static inline void call_merge_into(const struct call_times *call, struct call_times *caller)
{
	call_add_child(caller, call->child_ns, call->off_cpu_ns);
	caller->cost_ns += call->cost_ns;
	caller->child_overhead_ns += call->child_overhead_ns;
}
