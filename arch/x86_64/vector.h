/*
 * Finds the length of AVX and AVX-512 instructions from their encoding. Capstone 4 lacks many of
 * them, and none transfers control or takes a probe, so the length is all that a plan needs.
 */
#pragma once

#include "arch/common/arch_ops.h"

#define PREFIX_VEX2 0xc5
#define PREFIX_VEX3 0xc4
#define PREFIX_EVEX 0x62

/* False unless the bytes start with a valid VEX or EVEX prefix and hold the whole instruction. */
bool vector_decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *out);
