#include "user/binary/debug/inlined.h"

#include <string.h>

#include "user/base/clock.h"
#include "user/base/containers.h"
#include "user/binary/debug/die.h"
#include "user/binary/debug/function_name.h"
#include "user/binary/demangle.h"

#define MAX_SEARCH_NS NS_PER_SEC
#define MAX_NESTING 256

struct search {
	const struct binary *binary;
	GHashTable *hosts; /* the addresses of the functions that have been searched */
	void (*visit)(void *context, Dwarf_Die *copy);
	void *context;
};

/* Each unit describes its own copy of a C++ inline function, of which the linker keeps one. */
static bool is_new_host(const struct search *search, Dwarf_Die *function)
{
	Dwarf_Addr base, start, end;

	return dwarf_ranges(function, 0, &base, &start, &end) > 0 && start > 1 &&
	       binary_is_code(search->binary, start) && g_hash_table_add(search->hosts, KEY(start));
}

/* A function that was split and joined again, and a thunk's copy, are seen as the function. */
static bool is_seen_as_call(Dwarf_Die *copy, Dwarf_Die *host)
{
	const char *name = die_symbol(host) ?: "";

	return g_str_has_prefix(name, "_ZT") ||
	       (!g_strcmp0(name, die_symbol(copy)) &&
		die_number(host, DW_AT_decl_line, 0) == die_number(copy, DW_AT_decl_line, 0));
}

/* `host` is NULL outside the functions that have code. */
static void search_children(const struct search *search, Dwarf_Die *parent, Dwarf_Die *host,
			    unsigned nesting)
{
	if (nesting > MAX_NESTING)
		return;
	DIE_CHILDREN_FOREACH (die, parent) {
		switch (dwarf_tag(&die)) {
		case DW_TAG_inlined_subroutine:
			if (host && !is_seen_as_call(&die, host))
				search->visit(search->context, &die);
			search_children(search, &die, host ? &die : NULL, nesting + 1);
			break;
		case DW_TAG_subprogram:
			search_children(search, &die, is_new_host(search, &die) ? &die : NULL,
					nesting + 1);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
			search_children(search, &die, host, nesting + 1);
			break;
		default:
			break;
		}
	}
}

static void search_unit(const struct search *search, const struct debug_unit *unit)
{
	Dwarf_Die die = unit->die;

	search_children(search, &die, NULL, 0);
}

/* Leaves out the units in `done`, which may be NULL. Returns false if time ran out. */
static bool search_units(const struct search *search, struct debug_units *units, GHashTable *done)
{
	const struct debug_unit *unit = debug_units_at(units, 0);
	uint64_t deadline = now_ns() + MAX_SEARCH_NS;

	for (unsigned i = 1; unit && now_ns() < deadline; unit = debug_units_at(units, i++)) {
		if (!done || !g_hash_table_contains(done, unit))
			search_unit(search, unit);
	}
	return !unit;
}

/* `wanted` maps a name to a GPtrArray of struct copy_count. */
static void count_copy(void *wanted, Dwarf_Die *copy)
{
	GPtrArray *namesakes = g_hash_table_lookup(wanted, die_symbol(copy) ?: "");

	if (!namesakes)
		return;
	POINTERS_FOREACH (struct copy_count, count, namesakes)
		count->copies +=
			!count->line || count->line == die_number(copy, DW_AT_decl_line, 0);
}

bool inlined_copies_count(struct debug_units *units, const struct binary *binary, GArray *counts)
{
	g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
							     (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) own_units = table_new(NULL);
	g_autoptr(GHashTable) hosts = table_new(NULL);
	struct search search = { binary, hosts, count_copy, wanted };

	ARRAY_FOREACH (struct copy_count, count, counts) {
		Dwarf_Die *function;
		const struct debug_unit *unit = debug_units_find(units, count->address, &function);
		const char *name = (function ? die_symbol(function) : NULL) ?: count->symbol;

		count->line = function ? die_number(function, DW_AT_decl_line, 0) : 0;
		if (!g_hash_table_contains(wanted, name))
			g_hash_table_insert(wanted, (char *)name, g_ptr_array_new());
		g_ptr_array_add(g_hash_table_lookup(wanted, name), count);
		if (unit)
			g_hash_table_add(own_units, (void *)unit);
	}
	VALUES_FOREACH (const struct debug_unit, unit, own_units)
		search_unit(&search, unit);
	return search_units(&search, units, own_units);
}

struct named_count {
	const char *name;
	const char *last_part;
	unsigned copies;
};

static void count_named(void *context, Dwarf_Die *copy)
{
	struct named_count *count = context;

	/* This spares most copies the search for their scopes. */
	if (!strstr(die_symbol(copy) ?: "", count->last_part))
		return;
	g_autofree char *symbol = die_scoped_symbol(copy);
	g_autofree char *name = demangle(symbol ?: "", DEMANGLE_SIMPLE);

	count->copies += g_str_equal(name, count->name);
}

bool inlined_copies_named(struct debug_units *units, const struct binary *binary, const char *name,
			  unsigned *copies)
{
	struct named_count count = { name, strrchr(name, ':') ? strrchr(name, ':') + 1 : name, 0 };
	g_autoptr(GHashTable) hosts = table_new(NULL);
	bool is_whole =
		search_units(&(struct search){ binary, hosts, count_named, &count }, units, NULL);

	*copies += count.copies;
	return is_whole;
}
