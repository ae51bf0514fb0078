/* What BPF reads at a hit for the read= trigger and for --watch, and how user space sets that up.
 */
#pragma once

#include "schema/ring.h"

enum counter_kind {
	COUNTERS_MEMORY, /* pages: mapped, resident, and of those shared */
	COUNTERS_FAULTS, /* major, minor */
	/* These have two events of the PMU each, and how often reading them has failed. */
	COUNTERS_CYCLES,
	COUNTERS_CACHE,
	COUNTERS_BRANCHES,
	COUNTER_KINDS,
};

#define COUNTERS_PER_KIND 3
#define FIRST_PMU_KIND COUNTERS_CYCLES
#define PMU_KINDS (COUNTER_KINDS - FIRST_PMU_KIND)
#define PMU_KIND_BITS ((1 << COUNTER_KINDS) - (1 << FIRST_PMU_KIND))
#define PMU_EVENTS_PER_KIND 2
#define PMU_FAILURES PMU_EVENTS_PER_KIND
/* The index in the map of perf events. `kind` counts from FIRST_PMU_KIND. */
#define PMU_EVENT_INDEX(cpu, kind, event) \
	(((cpu)*PMU_KINDS + (kind)) * PMU_EVENTS_PER_KIND + (event))

/* It comes before the hit that has the same time, or with RING_PARKED at the end of a parking. */
struct ring_counters {
	struct ring_capture capture;
	/* If the thread has only waited since an earlier record of these, its time. Otherwise 0. */
	__u64 waited_since;
	__u32 kinds;	     /* a bit for each that could be read */
	__u32 has_step_page; /* the kernel has mapped the page in which it steps instructions */
	__u64 values[COUNTER_KINDS][COUNTERS_PER_KIND];
};
_Static_assert(sizeof(struct ring_counters) == 160, "ring counters");

#define MAX_WATCHED_VARIABLES 8

/* Where the variables lie in one address space. One that it lacks has the size 0. */
struct watched_variables {
	__u64 addresses[MAX_WATCHED_VARIABLES];
	__u8 sizes[MAX_WATCHED_VARIABLES];
};

/* It comes before the hit that has the same time, and has only as many values as are watched. */
struct ring_watch {
	struct ring_capture capture;
	__u64 readable; /* a bit for each variable */
	__u64 values[MAX_WATCHED_VARIABLES];
};
_Static_assert(sizeof(struct ring_watch) == 32 + 8 * MAX_WATCHED_VARIABLES, "ring watch");
