/*
 * Measures the CPU's speed (its "pace") during a recording, by timing a fixed piece of work. A busy
 * sibling thread or a lower clock slows that work and a hit alike, by as much as a half, so the
 * tracer scales its estimate of the overhead by the pace.
 */
#pragma once

#include "bpf/common.h"

#define HITS_PER_PACE 64
#define PACE_CALLS 4
/* A longer measurement was interrupted, and is discarded. */
#define MAX_PACE_NS 2000

__u64 pace_total_ns;
__u64 paces_timed;

static __always_inline void time_pace(void)
{
	__u64 start = bpf_ktime_get_ns();

#pragma unroll
	for (int i = 0; i < PACE_CALLS; i++)
		bpf_get_current_pid_tgid();
	__u64 elapsed = bpf_ktime_get_ns() - start;

	if (elapsed > MAX_PACE_NS)
		return;
	__sync_fetch_and_add(&pace_total_ns, elapsed);
	__sync_fetch_and_add(&paces_timed, 1);
}
