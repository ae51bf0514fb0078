#include "user/binary/debug/source_lines.h"

#include <dwarf.h>

#define FIRST_VERSION_WITH_FILE_ZERO 5

/* dwarf_decl_file() takes file 0 for none, but from DWARF 5 on that is the unit's own file. */
const char *source_lines_declared_file(const struct debug_unit *unit, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index;
	Dwarf_Die owner;
	Dwarf_Half version;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) ||
	    !dwarf_cu_die(attribute.cu, &owner, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!index && version < FIRST_VERSION_WITH_FILE_ZERO))
		return NULL;
	if (attribute.cu == unit->die.cu)
		owner = unit->with_lines;
	return dwarf_getsrcfiles(&owner, &files, NULL) ? NULL
						       : dwarf_filesrc(files, index, NULL, NULL);
}

static uint64_t row_address(Dwarf_Lines *rows, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
	return address;
}

/* The first row for the address is the function's own. Later ones may be of inlined code. */
static const char *file_in_line_table(const struct debug_unit *unit, uint64_t address, int *line)
{
	Dwarf_Die die = unit->with_lines;
	Dwarf_Lines *rows;
	size_t count, low = 0;

	if (dwarf_getsrclines(&die, &rows, &count))
		return NULL;
	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (row_address(rows, middle) < address)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < count && row_address(rows, low) == address; low++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, low);
		bool ends_sequence;

		if (!dwarf_lineendsequence(row, &ends_sequence) && !ends_sequence &&
		    !dwarf_lineno(row, line) && *line)
			return dwarf_linesrc(row, NULL, NULL);
	}
	return NULL;
}

const char *source_lines_find(struct debug_units *units, uint64_t address, unsigned *line)
{
	Dwarf_Die *function;
	const struct debug_unit *unit = debug_units_find(units, address, &function);
	const char *file = function ? source_lines_declared_file(unit, function) : NULL;
	int number = 0;

	debug_units_expect(units, "its functions have no source lines");
	/* Go, assembly and -gline-tables-only declare no lines. */
	if (unit && (!file || dwarf_decl_line(function, &number) || !number))
		file = file_in_line_table(unit, address, &number);
	*line = number;
	return file;
}

const char *source_lines_at(struct debug_units *units, uint64_t address, unsigned *line)
{
	Dwarf_Die *function;
	const struct debug_unit *unit = debug_units_find(units, address, &function);
	int number = 0;

	debug_units_expect(units, "its call sites have no source lines");
	if (!unit)
		return NULL;
	Dwarf_Die die = unit->with_lines;
	Dwarf_Line *row = dwarf_getsrc_die(&die, address);

	if (!row || dwarf_lineno(row, &number) || !number)
		return NULL;
	*line = number;
	return dwarf_linesrc(row, NULL, NULL);
}
