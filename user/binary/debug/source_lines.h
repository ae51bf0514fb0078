/* Where functions are defined, from DWARF. */
#pragma once

#include "user/binary/debug/debug_units.h"

/* The file that defines the function at `address`, or NULL. Valid until debug_units_free(). */
const char *source_lines_find(struct debug_units *units, uint64_t address, unsigned *line);
/* The same for an entry of `unit`, which need have no code. */
const char *source_lines_declared_file(const struct debug_unit *unit, Dwarf_Die *function);
