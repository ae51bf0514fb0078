/* Times a hit on this machine, with probes on a function of bputrace's own. */
#pragma once

#include "user/record/kernel/tracer.h"

struct hit_costs {
	uint64_t emulated_ns;
	uint64_t stepped_ns;
};

/* Takes a few milliseconds. Falls back on typical figures where it cannot probe itself. */
struct hit_costs calibrate_hits(struct tracer *tracer);
