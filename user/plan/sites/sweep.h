/* Decodes a function, and decides which of its instructions are certainly code. */
#pragma once

#include "user/code/module.h"

struct swept {
	struct instruction instruction; /* first, so that the array sorts by address */
	bool is_code;
	bool is_target; /* control can arrive other than from the instruction before */
	bool is_referenced;
	bool ends_piece; /* or data follows */
};

struct sweep {
	GArray *instructions; /* struct swept, by address */
	GArray *pieces;	      /* struct code_range: the function and its cold parts */
	bool has_doubtful_calls;
};

/*
 * NULL if the bytes do not hold together as code. A probe in the wrong place corrupts the target.
 */
struct sweep *sweep_new(struct function *function);
void sweep_free(struct sweep *sweep);
DEFINE_AUTO(sweep)

bool sweep_contains(const struct sweep *sweep, uint64_t address);
/* The instruction that starts at `address`, or NULL. */
struct swept *sweep_at(const struct sweep *sweep, uint64_t address);
