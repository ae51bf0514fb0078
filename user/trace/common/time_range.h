/* The value of -r: "START~STOP", either of which may be left out. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "user/base/error.h"

struct time_bound {
	uint64_t ns;
	bool is_elapsed; /* it had a unit, so it counts from the first call */
};

struct time_range {
	struct time_bound start;
	struct time_bound stop;
};

/* A NULL text gives a range without bounds. */
MUST_CHECK struct error *time_range_parse(const char *text, struct time_range *out);
uint64_t time_bound_resolve(struct time_bound bound, uint64_t first_call);
