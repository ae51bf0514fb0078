#include "user/binary/debug/inlined.h"

#include "user/base/containers.h"
#include "user/binary/debug/die.h"
#include "user/binary/debug/dwarf_file.h"

/* A walk through more than this would hold up the end of a recording. */
#define MAX_BYTES_FOR_ALL_UNITS (8 << 20)
#define MAX_NESTING 256

struct search {
	GHashTable *wanted;
	GHashTable *counts;
};

static const char *symbol_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	if (dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute) ||
	    dwarf_attr_integrate(die, DW_AT_name, &attribute))
		return dwarf_formstring(&attribute);
	return NULL;
}

/* A function that was split and joined again, and a thunk's copy, are seen as the function. */
static void count_copy(const struct search *search, Dwarf_Die *copy, Dwarf_Die *host)
{
	const char *name = symbol_name(copy);
	void *key;

	if (!name || !g_hash_table_lookup_extended(search->wanted, name, &key, NULL))
		return;
	const char *host_name = host ? symbol_name(host) : NULL;

	if (!host_name || !(g_str_equal(host_name, name) || g_str_has_prefix(host_name, "_ZT")))
		g_hash_table_insert(search->counts, key,
				    KEY((uintptr_t)g_hash_table_lookup(search->counts, key) + 1));
}

static void search_children(const struct search *search, Dwarf_Die *parent, Dwarf_Die *host,
			    unsigned nesting)
{
	if (nesting > MAX_NESTING)
		return;
	DIE_CHILDREN_FOREACH (die, parent) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine)
			count_copy(search, &die, host);
		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
			search_children(search, &die, &die, nesting + 1);
		else if (tag == DW_TAG_lexical_block || tag == DW_TAG_namespace)
			search_children(search, &die, host, nesting + 1);
	}
}

static bool defines_any(Dwarf_Die *unit, GHashTable *wanted)
{
	VALUES_FOREACH (const void, address, wanted) {
		if (dwarf_haspc(unit, (uintptr_t)address) > 0)
			return true;
	}
	return false;
}

GHashTable *inlined_copies_count(const struct binary *binary, const struct debug_file *debug_file,
				 GHashTable *wanted)
{
	struct search search = { wanted, g_hash_table_new(g_str_hash, g_str_equal) };
	Elf *elf = debug_file ? debug_file->elf : binary->elf;
	struct debug_search where = { .root_fd = -1 };
	AUTO(dwarf_file) struct dwarf_file *file = NULL;
	GElf_Shdr header;

	/* Nobody asked for debug information, so what cannot be read is worth no warning. */
	if (elf_find_section(elf, ".debug_info", &header))
		error_free(dwarf_file_new(elf, debug_file ? debug_file->path : binary->path, binary,
					  &where, &file));
	UNITS_FOREACH (unit, file ? file->dwarf : NULL) {
		if (unit.type == DW_UT_compile &&
		    (header.sh_size <= MAX_BYTES_FOR_ALL_UNITS || defines_any(&unit.die, wanted)))
			search_children(&search, &unit.die, NULL, 0);
	}
	return search.counts;
}
