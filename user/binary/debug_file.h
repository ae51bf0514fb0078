/* Finds the symbols that were stripped from a file. */
#pragma once

#include "user/binary/symtab.h"

struct debug_search {
	int root_fd;	       /* the target's root directory, or -1 */
	const char *directory; /* --with-syms, or NULL */
};

struct debug_file;

/*
 * Tries --with-syms, the build-id and debuglink paths in the target's root and in ours, debuginfod
 * if DEBUGINFOD_URLS is set, and MiniDebugInfo. A file of another build is passed over. Adds what
 * it finds to `symtab`, and returns what must outlive that table, or NULL.
 */
struct debug_file *debug_file_find(const struct binary *binary, const struct debug_search *search,
				   struct symtab *symtab);
void debug_file_free(struct debug_file *file);
Elf *debug_file_elf(const struct debug_file *file);
