/* The tables that describe AArch64. */
#pragma once

#include "arch/common/abi.h"
#include "arch/common/arch_ops.h"
#include "arch/common/unwind.h"

extern const struct arch_ops arch_aarch64;
extern const struct abi abi_aarch64;
extern const struct abi_code_ops abi_code_aarch64;
extern const struct unwind_ops unwind_aarch64;
