/*
 * A cache of decoded instructions, by their bytes up to any displacement or immediate. Compilers
 * repeat a few thousand such shapes, and capstone would take most of the time of planning.
 */
#pragma once

#include "arch/common/arch_ops.h"

/* Which of an instruction's numbers is its `reference`. */
enum reference_source {
	REFERS_TO_NOTHING,
	REFERS_BY_IMMEDIATE,
	REFERS_FROM_PC,
	REFERS_BY_DISPLACEMENT,
};

struct shape {
	struct instruction instruction;
	unsigned sum; /* the destination of an add of two registers, as capstone numbers it */
	uint8_t key_bytes;
	uint8_t displacement_bytes; /* or those of a direct call's or jump's distance */
	uint8_t reference;	    /* enum reference_source */
	bool is_in_frame;	    /* it cannot fault if its displacement is negative */
};

struct memo;

struct memo *memo_new(void);
void memo_free(struct memo *memo);
/* It is kept only if recalling it for these bytes gives its instruction again. */
void memo_store(struct memo *memo, const uint8_t *bytes, const struct shape *shape);
/* Returns NULL if the shape is not known. */
const struct shape *memo_recall(const struct memo *memo, const uint8_t *bytes, size_t size,
				uint64_t address, struct instruction *out);
