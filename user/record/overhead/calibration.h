/* Times a hit on this machine, with probes on a function of bputrace's own. */
#pragma once

#include "user/record/kernel/tracer.h"

struct hit_costs {
	uint64_t emulated_ns;
	uint64_t stepped_ns;
};

/* Takes a few milliseconds. Where it cannot probe itself, it gives typical figures. */
struct hit_costs calibrate_hits(struct tracer *tracer);
