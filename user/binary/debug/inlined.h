/* Counts the places where the compiler put a copy of a function in place of a call. */
#pragma once

#include "user/binary/debug/debug_units.h"

struct copy_count {
	const char *symbol; /* without a suffix such as .isra.0 */
	uint64_t address;
	/* Set by the search */
	unsigned line; /* of its definition, which tells static functions apart; 0 if unknown */
	unsigned copies;
};

/*
 * Fills in an array of struct copy_count. It gives up after about a second, having searched the
 * functions' own units first, and then returns false.
 */
bool inlined_copies_count(struct debug_units *units, const struct binary *binary, GArray *counts);
/* The same for a function that has no symbol, by its demangled name. Adds to `*copies`. */
bool inlined_copies_named(struct debug_units *units, const struct binary *binary, const char *name,
			  unsigned *copies);
