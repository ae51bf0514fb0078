/*
 * DWARF sections as plain bytes, and a private ELF file made of them. libdw reads such a file where
 * it cannot read the original, or must not be left to open it.
 */
#pragma once

#include <libelf.h>
#include <stdbool.h>

#include "user/base/error.h"

/* A table from a name such as ".debug_info" to GBytes, which owns both. */
GHashTable *debug_sections_new(void);
/*
 * Adds the .debug_ sections whose names end with `suffix`, decompressed. Sections of one name, as
 * type units have in a .dwo, are joined. The bytes are valid until elf_end().
 */
MUST_CHECK struct error *debug_sections_read(GHashTable *sections, Elf *elf, const char *suffix);
/* Sets `*fd` to a new file in memory. */
MUST_CHECK struct error *debug_sections_write(GHashTable *sections, int *fd);
/* Whether any section uses zstd, which only some builds of libelf 0.189 and later can read. */
bool debug_sections_use_zstd(Elf *elf);
