/*
 * Joins the skeleton units that -gsplit-dwarf leaves in a file to the rest, in .dwo files or a
 * .dwp.
 *
 * Only libdw can join them, and it opens the path in the skeleton, which the target chose. So it is
 * given a private copy of the sections, in which that path leads to a file that we have made.
 */
#pragma once

#include "user/binary/debug/debug_file.h"

struct split_dwarf;

/* Makes room for our path in `sections`, before the copy is made of them. */
void split_dwarf_reserve(GHashTable *sections);
/* `copy` is a writable mapping of that copy. All three must outlive the result. */
struct split_dwarf *split_dwarf_new(Elf *copy, const struct binary *binary,
				    const struct debug_search *search);
void split_dwarf_free(struct split_dwarf *split);

/* Points a skeleton at our path. Call it before any other use of it. Returns false on failure. */
bool split_dwarf_redirect(struct split_dwarf *split, Dwarf_Die *skeleton);
/* Finds the rest of a redirected skeleton, or warns that it is missing. Call it once for each. */
bool split_dwarf_join(struct split_dwarf *split, Dwarf_Die *skeleton, Dwarf_Die *unit);
