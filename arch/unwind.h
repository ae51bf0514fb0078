/* Finds a CPU's rules for unwinding. */
#pragma once

#include "arch/arch.h"
#include "arch/common/unwind.h"

static inline const struct unwind_ops *unwind_ops_for(const struct arch_ops *arch)
{
	return arch->unwind;
}
