/* Takes apart the 32-bit instructions of both Arm CPUs. */
#pragma once

#include <string.h>

#include "arch/common/arch_ops.h"

#define WORD_BYTES 4

/* Returns 0 past the end. */
static inline uint32_t word_at(const uint8_t *bytes, size_t size, size_t offset)
{
	uint32_t word = 0;

	if (offset < size && size - offset >= sizeof(word))
		memcpy(&word, bytes + offset, sizeof(word));
	return word;
}

static inline bool word_is(uint32_t word, uint32_t mask, uint32_t pattern)
{
	return (word & mask) == pattern;
}

static inline uint32_t word_field(uint32_t word, unsigned lowest, unsigned width)
{
	return word >> lowest & ((1U << width) - 1);
}

static inline int64_t word_signed(uint32_t word, unsigned lowest, unsigned width)
{
	int64_t sign = INT64_C(1) << (width - 1);

	return (word_field(word, lowest, width) ^ sign) - sign;
}

/* Decodes every word as an instruction, for arch_ops.guess_references. */
void words_guess_references(const struct arch_ops *arch, const uint8_t *bytes, size_t size,
			    uint64_t address, void (*found)(void *, uint64_t, uint64_t),
			    void *context);

/*
 * A trap between an exclusive load and its store makes the store fail, and the program then tries
 * for ever. The architecture promises progress only within this many instructions.
 */
#define EXCLUSIVE_SPAN 32
