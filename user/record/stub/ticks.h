/*
 * Turns the CPU's ticks, which stubs read, into the trace's time. The kernel steers its clock, so
 * the two are compared again and again, and a time is interpolated between two comparisons.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* They must reach back to the oldest unread record, or hits would be put in the wrong order. */
#define TICK_READINGS (1 << 14)
/* A stretch is at most 2 to this power long, so that the product fits. */
#define TICK_RATE_BITS 30

struct tick_reading {
	uint64_t ticks;
	uint64_t ns;
};

struct tick_clock {
	/* The stretch that was last used */
	struct tick_reading start;
	uint64_t length;
	uint64_t ns_per_tick;			     /* shifted left by TICK_RATE_BITS */
	struct tick_reading readings[TICK_READINGS]; /* the latest ones */
	uint64_t count;
};

/* Compares the clocks, unless that was done a moment ago. Call it before the first conversion. */
void tick_clock_update(struct tick_clock *clock);
/* For ticks outside the current stretch. Those from the future count as now. */
uint64_t tick_clock_search(struct tick_clock *clock, uint64_t ticks);

static inline uint64_t tick_clock_ns(struct tick_clock *clock, uint64_t ticks)
{
	uint64_t passed = ticks - clock->start.ticks;

	if (G_UNLIKELY(passed >= clock->length))
		return tick_clock_search(clock, ticks);
	return clock->start.ns + (passed * clock->ns_per_tick >> TICK_RATE_BITS);
}
