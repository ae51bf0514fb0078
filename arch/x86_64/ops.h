/* The tables that describe x86-64. */
#pragma once

#include "arch/common/abi.h"
#include "arch/common/arch_ops.h"
#include "arch/common/stubs.h"
#include "arch/common/unwind.h"

extern const struct arch_ops arch_x86_64;
extern const struct abi abi_x86_64;
extern const struct abi_code_ops abi_code_x86_64;
extern const struct stub_ops stubs_x86_64;
extern const struct unwind_ops unwind_x86_64;
