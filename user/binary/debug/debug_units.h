/*
 * The DWARF units of an executable or a library, wherever they are kept, and the functions in
 * them. Nothing is read until it is needed, and what cannot be read gets a warning.
 */
#pragma once

#include "user/binary/debug/debug_file.h"

/* Read-only for its users. */
struct debug_unit {
	Dwarf_Die die;
	Dwarf_Die with_lines; /* the same, or the skeleton of a split unit */
	bool lacks_types;     /* as with -g1 and -gline-tables-only */
};

struct debug_units;

/*
 * `found` is what debug_file_find() gave, or NULL, and `searched` whether it was asked. The
 * `search` is copied. A file that `may_lack_dwarf` gets no warning if it does.
 */
struct debug_units *debug_units_new(const struct binary *binary, const struct debug_file *found,
				    const struct debug_search *search, bool searched,
				    bool may_lack_dwarf);
void debug_units_free(struct debug_units *units);

/* If the file has no DWARF, warns of that and of its `consequence`. */
void debug_units_expect(struct debug_units *units, const char *consequence);
/* Returns the unit that covers `address`, or NULL. `*function` starts there, or is NULL. */
const struct debug_unit *debug_units_find(struct debug_units *units, uint64_t address,
					  Dwarf_Die **function);
/* The unit of this number, from 0, or NULL past the last. */
const struct debug_unit *debug_units_at(struct debug_units *units, unsigned index);
/* The entries of all units, type units too, as an array of Dwarf_Die for g_array_unref(). */
GArray *debug_units_all(struct debug_units *units);
/* The ELF file that holds the DWARF, or NULL. */
Elf *debug_units_elf(struct debug_units *units);
