/* Finds the symbols and the debug information that were stripped from a file. */
#pragma once

#include "user/binary/symtab.h"

struct debug_search {
	int root_fd;	       /* the target's root directory, or -1 */
	const char *directory; /* --with-syms, or NULL */
	bool is_offline;       /* debuginfod is not asked */
};

/* Read-only for its users. */
struct debug_file {
	Elf *elf;
	int fd;
	char *path;   /* empty for MiniDebugInfo */
	void *memory; /* what MiniDebugInfo was unpacked into */
};

/*
 * Tries --with-syms, the build-id and debuglink paths in the target's root and in ours, debuginfod
 * if DEBUGINFOD_URLS is set, and MiniDebugInfo. A file of another build is passed over. Adds what
 * it finds to `symtab`, and returns what must outlive that table, or NULL. With no `symtab`
 * it tries only the places that can hold DWARF.
 */
struct debug_file *debug_file_find(const struct binary *binary, const struct debug_search *search,
				   struct symtab *symtab);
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
/* Another handle for the same file. NULL for MiniDebugInfo. */
struct debug_file *debug_file_reopen(const struct debug_file *file);
void debug_file_free(struct debug_file *file);

bool elf_has_dwarf(Elf *elf);
/* Warns that functions of these files are shown by their addresses. */
void debug_file_warn_stripped(const char *names);
