/* When a total is flagged because most of it went to tracing. */
#pragma once

#include "user/base/units.h"
#include "user/trace/read/stream.h"

#define OVERHEAD_SIGN '*'
#define OVERHEAD_WORDS "mostly tracing overhead"
#define OVERHEAD_LEGEND "times with * are " OVERHEAD_WORDS
/* Every tiny call is mostly overhead, so a flag on each would say nothing. */
#define MIN_FLAGGED_CALL_NS (10 * NS_PER_US)

static inline bool is_mostly_overhead(uint64_t total_ns, uint64_t overhead_ns)
{
	return overhead_ns > total_ns / 2;
}

/* For views that show calls one by one. */
static inline bool call_is_mostly_overhead(const struct event *exit)
{
	return G_UNLIKELY(exit->overhead_ns >= MIN_FLAGGED_CALL_NS) &&
	       is_mostly_overhead(exit->total_ns, exit->overhead_ns);
}
