/* The shortest and the longest of some durations. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct duration_range {
	uint64_t min_ns;
	uint64_t max_ns;
};

#define NO_DURATIONS ((struct duration_range){ .min_ns = UINT64_MAX })

static inline void duration_range_join(struct duration_range *range, struct duration_range other)
{
	range->min_ns = MIN(range->min_ns, other.min_ns);
	range->max_ns = MAX(range->max_ns, other.max_ns);
}

static inline void duration_range_add(struct duration_range *range, uint64_t ns)
{
	duration_range_join(range, (struct duration_range){ ns, ns });
}
