/* Reads Go's runtime structures without faulting a page in. */
#pragma once

#include ARCH_BPF_HEADER
#include "schema/goroutine.h"

/* Returns 0 on failure. */
static __always_inline __u64 go_word(__u64 address)
{
	__u64 word;

	bpf_probe_read_user(&word, sizeof(word), (void *)address);
	return word;
}

/* Reads the bounds of the stack of `g`, which may be any number. Returns whether they hold `sp`. */
static __always_inline bool go_runs_on(__u64 g, __u64 sp, struct go_stack *stack)
{
	bpf_probe_read_user(stack, sizeof(*stack), (void *)g);
	return stack->low <= sp && sp < stack->high && stack->high - sp < MAX_POSITION_DEPTH;
}
