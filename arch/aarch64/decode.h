/* Decodes A64. capstone 4 knows neither PAC nor the newer atomics, and few forms matter here. */
#pragma once

#include "arch/common/arch_ops.h"

struct decoder *aarch64_decoder_new(void);
void aarch64_decoder_free(struct decoder *decoder);
bool aarch64_decode(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
		    struct instruction *out);
