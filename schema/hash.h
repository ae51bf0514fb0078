/* The hash that BPF and the tracer share. */
#pragma once

#include <linux/types.h>

static __always_inline __u64 hash_mix(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}
