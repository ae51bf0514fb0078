/* Decodes ARM-mode code. The caller has to know that the bytes are neither Thumb nor data. */
#pragma once

#include "arch/common/arch_ops.h"

struct decoder *arm_decoder_new(void);
void arm_decoder_free(struct decoder *decoder);
bool arm_decode(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
		struct instruction *out);
