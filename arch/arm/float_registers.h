/* Debian's 32-bit Arm kernels have no BTF to say where a context switch saves these. */
#pragma once

#include "vmlinux/core.h"

#define ARCH_READS_FLOATS false

static __always_inline bool arch_read_float(__u8 number __attribute__((unused)),
					    __u64 *word __attribute__((unused)))
{
	return false;
}
