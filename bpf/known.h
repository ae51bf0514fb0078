/* Whether the plan already covers where a hit leads. */
#pragma once

#include "bpf/hash.h"
#include "bpf/values.h"

#define MAX_KNOWN_ADDRESSES (1 << 17)
#define RECENT_BITS 12

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_KNOWN_ADDRESSES);
	__type(key, struct known_key);
	__type(value, __u32);
} known SEC(".maps");

/* Fingerprints of the questions that `known` last answered with a yes, which spares the lookup. */
__u64 recently_known[1 << RECENT_BITS];
/* Part of each fingerprint, so that none outlives its key. */
__u32 keys_forgotten;

static __always_inline bool is_unknown(const struct ring_hit *hit, __u8 hold, __u64 address,
				       __u32 depth_left)
{
	if (!hold || !address)
		return false;
	struct known_key key = { address, COOKIE_SPACE(hit->cookie),
				 KNOWN_HOLD(hold, COOKIE_PROBE(hit->cookie)) };
	__u64 fingerprint =
		hash_mix(hash_mix(hash_mix(0, address), (__u64)key.space << 32 | key.hold),
			 (__u64)keys_forgotten << 32 | depth_left);
	__u64 *recent = &recently_known[fingerprint >> (64 - RECENT_BITS)];

	if (*recent == fingerprint)
		return false;
	const __u32 *planned = bpf_map_lookup_elem(&known, &key);

	if (!planned || *planned < depth_left)
		return true;
	*recent = fingerprint;
	return false;
}

static __always_inline bool needs_growth(const struct ring_hit *hit, const struct probe_spec *spec,
					 __u16 flags)
{
	return (flags & PROBE_HOLD_ALWAYS) ||
	       is_unknown(hit, flags & PROBE_HOLD_CALLEE, hit->target, spec->depth_left) ||
	       is_unknown(hit, flags & PROBE_HOLD_EXITS, hit->target, 0) ||
	       (reads_values && is_unknown(hit, flags & PROBE_HOLD_VALUES, hit->target, 0)) ||
	       is_unknown(hit, flags & PROBE_HOLD_RETURN, hit->return_address, 0);
}
