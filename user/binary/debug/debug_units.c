#include "user/binary/debug/debug_units.h"

#include <fcntl.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/base/warnings.h"
#include "user/binary/debug/die.h"
#include "user/binary/debug/dwarf_file.h"

#define MAX_NESTING 64

struct unit {
	struct debug_unit public;
	GHashTable *functions; /* Dwarf_Die by entry address; NULL until needed */
	bool is_skeleton;
	bool has_types;
	bool has_declared_lines;
};

struct unit_range {
	uint64_t start, end;
	uint64_t furthest_end; /* of this range and all before it */
	struct unit *unit;
};

struct debug_units {
	const struct binary *binary;
	const struct debug_file *found;
	struct debug_search search;
	bool searched;
	bool may_lack_dwarf;
	/* Set by load() */
	struct debug_file *found_later;
	Elf *elf;
	struct dwarf_file *file;
	GPtrArray *all;
	GArray *ranges;
	bool is_damaged;
};

static void unit_free(void *pointer)
{
	struct unit *unit = pointer;

	g_clear_pointer(&unit->functions, g_hash_table_unref);
	g_free(unit);
}

struct debug_units *debug_units_new(const struct binary *binary, const struct debug_file *found,
				    const struct debug_search *search, bool searched,
				    bool may_lack_dwarf)
{
	struct debug_units *units = g_new0(struct debug_units, 1);

	units->binary = binary;
	units->found = found;
	units->search = *search;
	units->search.root_fd = fcntl(search->root_fd, F_DUPFD_CLOEXEC, 0);
	units->searched = searched;
	units->may_lack_dwarf = may_lack_dwarf;
	return units;
}

void debug_units_free(struct debug_units *units)
{
	if (!units)
		return;
	g_clear_pointer(&units->all, g_ptr_array_unref);
	g_clear_pointer(&units->ranges, g_array_unref);
	dwarf_file_free(units->file);
	debug_file_free(units->found_later);
	fd_cleanup(&units->search.root_fd);
	g_free(units);
}

static void warn_damaged(struct debug_units *units)
{
	if (!units->is_damaged)
		warn_missing(
			"some of the debug information of %s is damaged or in an unknown form, so source lines and values may be missing",
			units->binary->name);
	units->is_damaged = true;
}

static void add_unit(struct debug_units *units, Dwarf_Die *die, bool is_skeleton)
{
	struct unit *unit = g_new0(struct unit, 1);
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	unit->public.die = unit->public.with_lines = *die;
	unit->is_skeleton = is_skeleton;
	g_ptr_array_add(units->all, unit);
	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		/* Linkers move what they discard to address 0 or 1, or to the very end. */
		if (start < end && start > 1 && binary_is_code(units->binary, start))
			g_array_append_vals(units->ranges,
					    &(struct unit_range){ start, end, end, unit }, 1);
	}
	if (next < 0)
		warn_damaged(units);
}

static void list_units(struct debug_units *units)
{
	Dwarf_CU *next = NULL;
	Dwarf_Die die;
	uint8_t type;
	uint64_t furthest_end = 0;
	int result;

	while (!(result = dwarf_get_units(units->file->dwarf, next, &next, NULL, &type, &die,
					  NULL))) {
		if (!die.addr || dwarf_tag(&die) == DW_TAG_invalid)
			warn_damaged(units);
		else if (type == DW_UT_compile || type == DW_UT_skeleton)
			add_unit(units, &die, type == DW_UT_skeleton);
	}
	if (result < 0 || !units->all->len)
		warn_damaged(units);
	g_array_sort(units->ranges, compare_leading_key);
	ARRAY_FOREACH (struct unit_range, range, units->ranges)
		range->furthest_end = furthest_end = MAX(furthest_end, range->end);
}

static void load(struct debug_units *units)
{
	const struct debug_file *separate = NULL;

	if (units->all)
		return;
	units->all = g_ptr_array_new_with_free_func(unit_free);
	units->ranges = ARRAY_NEW(struct unit_range);
	if (!elf_has_dwarf(units->binary->elf)) {
		/* strip --strip-debug leaves the symbols, so nothing has looked for the rest. */
		if (!units->searched && !units->may_lack_dwarf)
			units->found_later = debug_file_find(units->binary, &units->search, NULL);
		separate = units->found ?: units->found_later;
		if (!separate || !elf_has_dwarf(separate->elf))
			return;
	}
	units->elf = separate ? separate->elf : units->binary->elf;
	AUTO(error)
	struct error *err =
		dwarf_file_new(units->elf, separate ? separate->path : units->binary->path,
			       units->binary, &units->search, &units->file);

	if (err)
		warn_missing(
			"cannot read the debug information of %s, so source lines and values are missing: %s",
			units->binary->name, error_text(err));
	else
		list_units(units);
}

void debug_units_expect(struct debug_units *units, const char *consequence)
{
	load(units);
	if (!units->elf && !units->may_lack_dwarf)
		warn_missing(
			"%s has no debug information, so %s; build it with -g, or install its debug package",
			units->binary->name, consequence);
}

Elf *debug_units_elf(struct debug_units *units)
{
	load(units);
	return units->elf;
}

static void add_function(struct unit *unit, Dwarf_Die *function)
{
	Dwarf_Addr base, start, end;

	/* Of a function in pieces, the first range holds the entry. */
	if (dwarf_ranges(function, 0, &base, &start, &end) <= 0)
		return;
	g_hash_table_insert(unit->functions, KEY(start), g_memdup2(function, sizeof(*function)));
	unit->has_types = unit->has_types || dwarf_hasattr_integrate(function, DW_AT_type) ||
			  dwarf_hasattr_integrate(function, DW_AT_prototyped);
	unit->has_declared_lines =
		unit->has_declared_lines || dwarf_hasattr_integrate(function, DW_AT_decl_line);
}

/* dwarf_getfuncs() would miss the methods of unions and of Rust's enums. False on damage. */
static bool add_functions(struct unit *unit, Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die child;
	int result = depth < MAX_NESTING ? dwarf_child(parent, &child) : -1;

	for (; result == 0; result = dwarf_siblingof(&child, &child)) {
		switch (dwarf_tag(&child)) {
		case DW_TAG_formal_parameter:
			unit->has_types = true;
			break;
		case DW_TAG_subprogram:
			add_function(unit, &child);
			G_GNUC_FALLTHROUGH;
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_lexical_block:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
			if (!add_functions(unit, &child, depth + 1))
				return false;
			break;
		default:
			break;
		}
	}
	return result > 0;
}

static void read_unit(struct debug_units *units, struct unit *unit)
{
	struct debug_unit *public = &unit->public;
	Dwarf_Die joined;

	if (unit->functions)
		return;
	unit->functions = table_new(g_free);
	if (unit->is_skeleton) {
		if (!split_dwarf_join(units->file->split, &public->with_lines, &joined))
			return;
		public->die = joined;
	}
	if (!add_functions(unit, &public->die, 0))
		warn_damaged(units);
	const char *producer = die_string(&public->die, DW_AT_producer) ?: "";

	/* A unit of functions that take and return nothing has no types either. */
	public->lacks_types = !unit->has_types &&
			      (strstr(producer, "clang")
				       ? !unit->has_declared_lines
				       : strstr(producer, " -g1") || strstr(producer, " -ggdb1"));
}

const struct debug_unit *debug_units_find(struct debug_units *units, uint64_t address,
					  Dwarf_Die **function)
{
	const struct debug_unit *found = NULL;

	load(units);
	*function = NULL;
	const struct unit_range *last = array_floor(units->ranges, address);
	const struct unit_range *ranges = (const struct unit_range *)units->ranges->data;

	/* Ranges overlap where the linker kept one copy of a function for several units. */
	for (ptrdiff_t i = last ? last - ranges : -1;
	     i >= 0 && ranges[i].furthest_end > address && !*function; i--) {
		if (address >= ranges[i].end)
			continue;
		read_unit(units, ranges[i].unit);
		found = &ranges[i].unit->public;
		*function = g_hash_table_lookup(ranges[i].unit->functions, KEY(address));
	}
	return found;
}

const struct debug_unit *debug_units_at(struct debug_units *units, unsigned index)
{
	load(units);
	struct unit *unit = index < units->all->len ? units->all->pdata[index] : NULL;

	if (unit && unit->is_skeleton)
		read_unit(units, unit);
	return unit ? &unit->public : NULL;
}

static void append_units(GArray *dies, Dwarf *dwarf)
{
	UNITS_FOREACH (unit, dwarf) {
		if (unit.die.addr)
			g_array_append_val(dies, unit.die);
	}
}

GArray *debug_units_all(struct debug_units *units)
{
	GArray *dies = ARRAY_NEW(Dwarf_Die);

	load(units);
	if (!units->file)
		return dies;
	append_units(dies, units->file->dwarf);
	if (units->file->supplement)
		append_units(dies, units->file->supplement->dwarf);
	POINTERS_FOREACH (struct unit, unit, units->all) {
		if (unit->is_skeleton)
			read_unit(units, unit);
		if (unit->public.die.cu != unit->public.with_lines.cu)
			append_units(dies, dwarf_cu_getdwarf(unit->public.die.cu));
	}
	return dies;
}
