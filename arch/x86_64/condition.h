/* Whether a conditional jump is taken, for both BPF and the stubs. */
#pragma once

#include <linux/types.h>

#include "arch/x86_64/registers.h"

/* `condition` is the low four bits of a Jcc opcode. */
static __always_inline _Bool arch_condition_holds(const __u64 *registers, __u32 condition)
{
	__u32 flags = registers[X86_64_FLAGS];
	__u32 carry = flags & 1, parity = flags >> 2 & 1, zero = flags >> 6 & 1;
	__u32 sign = flags >> 7 & 1, overflow = flags >> 11 & 1, less = sign ^ overflow;
	__u32 tests = overflow | carry << 1 | zero << 2 | (carry | zero) << 3 | sign << 4 |
		      parity << 5 | less << 6 | (less | zero) << 7;

	return ((tests >> (condition >> 1 & 7)) ^ condition) & 1;
}
