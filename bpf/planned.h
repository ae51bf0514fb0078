/*
 * Decides whether a hit has to wait for the plan to grow, that is, for the tracer to place more
 * probes. It need not wait if the tracer has already planned the address that it leads to.
 */
#pragma once

#include "bpf/common.h"
#include "bpf/values.h"
#include "schema/hash.h"

#define MAX_PLANNED_ADDRESSES (1 << 17)
#define RECENT_BITS 12

/* The addresses that the tracer has planned, each with the depth of calls that it covered. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_PLANNED_ADDRESSES);
	__type(key, struct planned_key);
	__type(value, __u32);
} planned SEC(".maps");

/* A cache of hashes of the lookups that recently found an address planned. It spares the lookup. */
__u64 recently_planned[1 << RECENT_BITS];
/* The tracer counts its deletions from the map here. Each hash includes it, so none goes stale. */
__u32 planned_deletions;

/* `hold` is one PROBE_HOLD_ flag, or 0 if the probe does not have that flag. */
static __always_inline bool is_unplanned(const struct ring_hit *hit, __u8 hold, __u64 address,
					 __u32 depth_left)
{
	if (!hold || !address)
		return false;
	struct planned_key key = { address, COOKIE_SPACE(hit->cookie),
				   PLANNED_HOLD(hold, COOKIE_PROBE(hit->cookie)) };
	__u64 fingerprint =
		hash_mix(hash_mix(hash_mix(0, address), (__u64)key.space << 32 | key.hold),
			 (__u64)planned_deletions << 32 | depth_left);
	__u64 *recent = &recently_planned[fingerprint >> (64 - RECENT_BITS)];

	if (*recent == fingerprint)
		return false;
	const __u32 *planned_depth = bpf_map_lookup_elem(&planned, &key);

	if (!planned_depth || *planned_depth < depth_left)
		return true;
	*recent = fingerprint;
	return false;
}

static __always_inline bool needs_growth(const struct ring_hit *hit, const struct probe_spec *spec,
					 __u16 flags)
{
	return (flags & PROBE_HOLD_ALWAYS) ||
	       is_unplanned(hit, flags & PROBE_HOLD_CALLEE, hit->target, spec->depth_left) ||
	       is_unplanned(hit, flags & PROBE_HOLD_EXITS, hit->target, 0) ||
	       (reads_values && is_unplanned(hit, flags & PROBE_HOLD_VALUES, hit->target, 0)) ||
	       is_unplanned(hit, flags & PROBE_HOLD_RETURN, hit->return_address, 0);
}
