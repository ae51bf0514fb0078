#include "user/binary/debug/inline_table.h"

#include "user/base/containers.h"
#include "user/binary/debug/die.h"
#include "user/binary/debug/function_name.h"
#include "user/binary/debug/source_lines.h"

#define MAX_NESTING 256

struct copy_range {
	uint64_t start, end;
	const struct inlined_copy *copy;
};

struct inline_table {
	GArray *ranges; /* those of a copy come before those of the copies within it */
	GPtrArray *copies;
};

struct inline_tables {
	struct debug_units *units;
	GPtrArray *all;
	GHashTable *functions; /* by the address of their entry in the DWARF */
	GStringChunk *strings;
};

static void table_free(void *pointer)
{
	struct inline_table *table = pointer;

	g_array_unref(table->ranges);
	g_ptr_array_unref(table->copies);
	g_free(table);
}

struct inline_tables *inline_tables_new(struct debug_units *units)
{
	struct inline_tables *tables = g_new(struct inline_tables, 1);

	*tables = (struct inline_tables){ units, g_ptr_array_new_with_free_func(table_free),
					  table_new(g_free), g_string_chunk_new(16 << 10) };
	return tables;
}

void inline_tables_free(struct inline_tables *tables)
{
	if (!tables)
		return;
	g_ptr_array_unref(tables->all);
	g_hash_table_unref(tables->functions);
	g_string_chunk_free(tables->strings);
	g_free(tables);
}

static const struct inlined_function *describe(struct inline_tables *tables,
					       const struct debug_unit *unit, Dwarf_Die *origin)
{
	struct inlined_function *function = g_hash_table_lookup(tables->functions, origin->addr);

	if (function)
		return function;
	g_autofree char *symbol = die_scoped_symbol(origin);
	Dwarf_Die scope;
	Dwarf_Die *declared = dwarf_hasattr_integrate(origin, DW_AT_decl_line) ||
					      !die_flag(origin, DW_AT_artificial) ||
					      !die_declaring_scope(origin, &scope)
				      ? origin
				      : &scope;
	const char *file = source_lines_declared_file(unit, declared);
	/* clang reaches the system's headers by a path full of "..". */
	g_autofree char *path =
		file && *file == '/' ? g_canonicalize_filename(file, NULL) : g_strdup(file);

	function = g_new(struct inlined_function, 1);
	*function = (struct inlined_function){
		g_string_chunk_insert_const(tables->strings, symbol ?: ""),
		path ? g_string_chunk_insert_const(tables->strings, path) : NULL,
		path ? die_number(declared, DW_AT_decl_line, 0) : 0,
	};
	g_hash_table_insert(tables->functions, origin->addr, function);
	return function;
}

struct reading {
	struct inline_tables *tables;
	const struct debug_unit *unit;
	struct inline_table *table;
};

static const struct inlined_copy *add_copy(const struct reading *reading, Dwarf_Die *die,
					   Dwarf_Die *origin, const struct inlined_copy *caller)
{
	struct inlined_copy *copy = g_new(struct inlined_copy, 1);
	Dwarf_Addr base, start, end;

	*copy = (struct inlined_copy){ describe(reading->tables, reading->unit, origin), caller };
	g_ptr_array_add(reading->table->copies, copy);
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		g_array_append_vals(reading->table->ranges,
				    &(struct copy_range){ start, end, copy }, 1);
	return copy;
}

/* `host` is the origin of the function that `scope` belongs to. */
static void add_copies(const struct reading *reading, Dwarf_Die *scope, const Dwarf_Die *host,
		       const struct inlined_copy *caller, unsigned nesting)
{
	if (nesting > MAX_NESTING)
		return;
	DIE_CHILDREN_FOREACH (die, scope) {
		int tag = dwarf_tag(&die);
		Dwarf_Die origin;

		if (tag == DW_TAG_lexical_block)
			add_copies(reading, &die, host, caller, nesting + 1);
		if (tag != DW_TAG_inlined_subroutine ||
		    !die_follow(&die, DW_AT_abstract_origin, &origin))
			continue;
		/* GCC splits a function and joins it again, which looks like a call of itself. */
		add_copies(reading, &die, &origin,
			   origin.addr == host->addr ? caller
						     : add_copy(reading, &die, &origin, caller),
			   nesting + 1);
	}
}

const struct inline_table *inline_tables_read(struct inline_tables *tables, uint64_t entry)
{
	Dwarf_Die *function, origin;
	const struct debug_unit *unit = debug_units_find(tables->units, entry, &function);

	if (!function)
		return NULL;
	struct inline_table *table = g_new(struct inline_table, 1);

	*table = (struct inline_table){ ARRAY_NEW(struct copy_range),
					g_ptr_array_new_with_free_func(g_free) };
	add_copies(&(struct reading){ tables, unit, table }, function,
		   die_follow(function, DW_AT_abstract_origin, &origin) ? &origin : function, NULL,
		   0);
	if (!table->ranges->len) {
		table_free(table);
		return NULL;
	}
	g_ptr_array_add(tables->all, table);
	return table;
}

const struct inlined_copy *inline_table_find(const struct inline_table *table, uint64_t address)
{
	for (unsigned i = table ? table->ranges->len : 0; i-- > 0;) {
		const struct copy_range *range =
			&g_array_index(table->ranges, struct copy_range, i);

		if (address >= range->start && address < range->end)
			return range->copy;
	}
	return NULL;
}
