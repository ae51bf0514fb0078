/*
 * Works out which inlined call each instruction of optimised code belongs to. An inlining is one
 * such call, and V8 numbers those of one piece of code from 0. Any bytes are safe to pass.
 */
#pragma once

#include <glib.h>

#include "arch/common/arch_ops.h"

#define NOT_INLINED (-1)

struct inlining {
	int caller; /* an earlier inlining, or NOT_INLINED */
	uint64_t shared_info;
};

/* It lasts until the next one. What lies before the first is not inlined. */
struct inlined_range {
	uint64_t offset;
	int inlining;
};

/* The inlining in one of V8's source positions. */
static inline int position_inlining(uint64_t position)
{
	return (int)(position >> 31 & 0xffff) - 1;
}

/*
 * From TurboFan's table of source positions, whose offsets follow `flag_bits` flags. Returns
 * struct inlined_range, or NULL if the table does not fit the code.
 */
GArray *turbofan_ranges(const GByteArray *table, unsigned flag_bits, size_t code_size,
			const GArray *inlinings);

struct maglev_code {
	const GByteArray *body; /* the instructions, then the table of safepoints */
	size_t code_size;
	const GByteArray *relocations;
	const GArray *exits; /* uint64_t: the offset of each deoptimisation's exit */
	const GArray *inlinings;
};

/*
 * Maglev keeps no positions, but it does say where each exit came from. That places each call and
 * each check, and what lies between two of them goes to the function that holds both.
 */
GArray *maglev_ranges(const struct maglev_code *code, const struct arch_ops *arch,
		      struct decoder *decoder);
