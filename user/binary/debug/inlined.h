/* Where the compiler put a copy of a function in place of a call, as far as DWARF tells. */
#pragma once

#include "user/binary/debug/debug_file.h"

/*
 * `wanted` maps symbol names to their addresses. Returns, for each of those names that is inlined
 * somewhere, in how many places. In a large file only the units that define them are searched.
 */
GHashTable *inlined_copies_count(const struct binary *binary, const struct debug_file *debug_file,
				 GHashTable *wanted);
