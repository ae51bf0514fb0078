/* Where functions and instructions are in the source, from DWARF. */
#pragma once

#include "user/binary/debug/debug_units.h"

/* The file that defines the function at `address`, or NULL. Valid until debug_units_free(). */
const char *source_lines_find(struct debug_units *units, uint64_t address, unsigned *line);
/* The same for an entry of `unit`, which need have no code. */
const char *source_lines_declared_file(const struct debug_unit *unit, Dwarf_Die *function);
/* The file and line of the instruction at `address`, or NULL. */
const char *source_lines_at(struct debug_units *units, uint64_t address, unsigned *line);
