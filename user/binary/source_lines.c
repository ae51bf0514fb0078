#include "user/binary/source_lines.h"

#include <dwarf.h>

#include "user/base/containers.h"
#include "user/binary/binary.h"

struct location {
	const char *file;
	int line;
};

struct source_lines {
	Dwarf *dwarf;
	GHashTable *locations; /* by address */
};

static int add_function(Dwarf_Die *function, void *locations)
{
	struct location location = { 0 };
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(function, next, &base, &start, &end)) > 0;) {
		location.file = dwarf_decl_file(function);
		if (location.file && dwarf_decl_line(function, &location.line) == 0)
			g_hash_table_insert(locations, KEY(start),
					    g_memdup2(&location, sizeof(location)));
	}
	return DWARF_CB_OK;
}

struct source_lines *source_lines_new(Elf *elf)
{
	Dwarf *dwarf = elf_open_dwarf(elf);
	Dwarf_Die unit;
	uint8_t type;

	if (!dwarf)
		return NULL;
	struct source_lines *lines = g_new0(struct source_lines, 1);

	lines->dwarf = dwarf;
	lines->locations = table_new(g_free);
	for (Dwarf_CU *next = NULL;
	     dwarf_get_units(dwarf, next, &next, NULL, &type, &unit, NULL) == 0;) {
		/* libdw would open the path in a skeleton, and the target chose it. */
		if (type != DW_UT_skeleton)
			dwarf_getfuncs(&unit, add_function, lines->locations, 0);
	}
	return lines;
}

void source_lines_free(struct source_lines *lines)
{
	if (!lines)
		return;
	g_hash_table_unref(lines->locations);
	dwarf_end(lines->dwarf);
	g_free(lines);
}

const char *source_lines_find(struct source_lines *lines, uint64_t address, unsigned *line)
{
	const struct location *location =
		lines ? g_hash_table_lookup(lines->locations, KEY(address)) : NULL;

	if (!location)
		return NULL;
	*line = location->line;
	return location->file;
}
