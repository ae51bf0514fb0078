/* Times a hit and a sample on this machine, with probes and a clock on bputrace itself. */
#pragma once

#include "user/record/source/source.h"

/* Its probes stay in place between measurements, since removing one is slow. */
struct calibration *calibration_new(struct tracer *tracer);
void calibration_free(struct calibration *calibration);

/*
 * Takes a few milliseconds, or a third of that if done `roughly`. The costs are scaled to the speed
 * at which the targets' CPUs have run since the last time. Where it cannot probe itself, it gives
 * typical figures.
 */
struct hit_costs calibration_time_hits(struct calibration *calibration, bool roughly);
/* What the interrupt of a sampling clock takes from a thread, without the sample itself. */
uint64_t calibration_time_interrupt(void);
