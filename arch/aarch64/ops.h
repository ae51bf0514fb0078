#pragma once

#include "arch/arch.h"

extern const struct arch_ops arch_aarch64;
