#include "user/binary/vdso.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#include "user/binary/binary.h"

char *vdso_function_at(uint64_t offset)
{
	const ElfW(Ehdr) *header = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));

	if (!header)
		return NULL;
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	g_autofree char *image = g_memdup2(header, size);
	Elf *elf = elf_memory(image, size);
	struct symbol_cursor cursor = elf_symbols(elf, SHT_DYNSYM);
	char *name = NULL;

	/* The names are __vdso_NAME or __kernel_NAME. */
	while (!name && symbol_cursor_next(&cursor)) {
		if (cursor.symbol.st_value == offset &&
		    g_pattern_match_simple("__*_*", cursor.name))
			name = g_strdup(strchr(cursor.name + 2, '_') + 1);
	}
	elf_end(elf);
	return name;
}
