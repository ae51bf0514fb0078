/* Opens the DWARF of an ELF file, with the files that it refers to. libdw itself opens none. */
#pragma once

#include "user/binary/debug/debug_file.h"
#include "user/binary/debug/split_dwarf.h"

/* Read-only for its users. */
struct dwarf_file {
	Dwarf *dwarf;
	struct split_dwarf *split;     /* NULL unless it has skeleton units */
	struct dwarf_file *supplement; /* what dwz moved out of it, or NULL */
	struct debug_file *supplement_file;
	Elf *copy; /* what `dwarf` reads, if it is not the original */
};

/* `elf` holds the DWARF of `binary`, and is at `path`. All must outlive the result. */
MUST_CHECK struct error *dwarf_file_new(Elf *elf, const char *path, const struct binary *binary,
					const struct debug_search *search, struct dwarf_file **out);
void dwarf_file_free(struct dwarf_file *file);
DEFINE_AUTO(dwarf_file)
