/* Finds the symbols and the debug information that were stripped from a file. */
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
/* The same search, for the DWARF of a file that kept its symbols. */
struct debug_file *debug_file_find_dwarf(const struct binary *binary,
					 const struct debug_search *search);
/* The file that dwz made for several programs to share, by its path or its build id, or NULL. */
struct debug_file *debug_file_find_supplement(const struct binary *binary,
					      const struct debug_search *search, const char *path,
					      const char *build_id);
/*
 * The ELF files that may be the one at `path`: that of its base name in --with-syms, the path in
 * the target's root, where a relative one starts beside `binary`, and its base name beside
 * `binary`.
 */
GPtrArray *debug_files_named(const struct binary *binary, const struct debug_search *search,
			     const char *path);
void debug_file_free(struct debug_file *file);
Elf *debug_file_elf(const struct debug_file *file);
const char *debug_file_path(const struct debug_file *file);

bool elf_has_dwarf(Elf *elf);
/* Warns that functions of these files are shown by their addresses. */
void debug_file_warn_stripped(const char *names);
