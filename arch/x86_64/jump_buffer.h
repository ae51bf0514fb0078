/* How glibc keeps the stack pointer in a jmp_buf. BPF and the stub runtime both read it. */
#pragma once

#include "schema/probe.h"

#define JMP_BUF_RSP_OFFSET 48
#define TCB_POINTER_GUARD_OFFSET 0x30
#define POINTER_GUARD_ROTATION 17

static __always_inline __u64 demangle_pointer(__u64 saved, __u64 guard)
{
	return (saved >> POINTER_GUARD_ROTATION | saved << (64 - POINTER_GUARD_ROTATION)) ^ guard;
}
