/* Reads a function's exception table, in the form that gcc and LLVM share for all languages. */
#pragma once

#include "user/binary/frames.h"

/* An exception in the `size` bytes from `start` on lands at `pad`. */
struct landing_pad {
	uint64_t start;
	uint64_t size;
	uint64_t pad;
};

/* Appends each struct landing_pad of the range. Returns false if its table cannot be read. */
bool landing_pads_read(const struct binary *binary, const struct code_range *range, GArray *pads);
