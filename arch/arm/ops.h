/* The tables that describe 32-bit Arm. */
#pragma once

#include "arch/common/abi.h"
#include "arch/common/arch_ops.h"
#include "arch/common/unwind.h"

extern const struct arch_ops arch_arm;
extern const struct abi abi_arm;
extern const struct unwind_ops unwind_arm;
