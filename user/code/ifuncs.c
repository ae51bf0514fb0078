#include "user/code/ifuncs.h"

#include "user/base/containers.h"

static void free_ifunc(void *pointer)
{
	struct ifunc *ifunc = pointer;

	g_array_unref(ifunc->versions);
	g_free(ifunc);
}

void ifuncs_free(struct ifuncs *ifuncs)
{
	if (!ifuncs)
		return;
	g_hash_table_unref(ifuncs->by_version);
	g_hash_table_unref(ifuncs->by_name);
	g_ptr_array_unref(ifuncs->all);
	g_free(ifuncs);
}

static int compare_names(const void *left, const void *right)
{
	const struct ifunc *a = left, *b = right;

	return symbol_compare_names(b->symbol, a->symbol);
}

static void add_version(struct ifuncs *ifuncs, struct ifunc *ifunc, uint64_t address)
{
	GSList *list = g_hash_table_lookup(ifuncs->by_version, KEY(address));

	if (address == ifunc->symbol->address || g_slist_find(list, ifunc))
		return;
	g_array_append_val(ifunc->versions, address);
	g_hash_table_steal(ifuncs->by_version, KEY(address));
	g_hash_table_insert(ifuncs->by_version, KEY(address),
			    g_slist_insert_sorted(list, ifunc, compare_names));
}

void ifuncs_read_resolver(struct ifuncs *ifuncs, struct ifunc *ifunc, struct code_reader reader,
			  struct frames *frames)
{
	uint64_t start = ifunc->symbol->address;
	const struct code_range *range = frames_range_at(frames, start);
	struct instruction instruction;

	reader.next = start;
	reader.end = range ? range->start + range->size : start;
	while (reader.next < reader.end && code_read(&reader, &instruction)) {
		uint64_t named = binary_code_address(reader.binary, instruction.reference);

		if (instruction.kind == INSTRUCTION_CALL || instruction.indirect ||
		    (instruction.target && instruction.target - start >= reader.end - start))
			ifunc->may_have_more = true;
		else if (named && (range = frames_range_at(frames, named)) && range->start == named)
			add_version(ifuncs, ifunc, named);
	}
	ifunc->may_have_more |= reader.next < reader.end || ifunc->versions->len < 2;
}

struct ifuncs *ifuncs_new(const struct symtab *symtab)
{
	struct ifuncs *ifuncs = g_new(struct ifuncs, 1);

	*ifuncs = (struct ifuncs){ g_ptr_array_new_with_free_func(free_ifunc),
				   g_hash_table_new(g_str_hash, g_str_equal),
				   table_new((GDestroyNotify)g_slist_free) };
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(symtab)) {
		if (!symbol->is_ifunc || g_hash_table_contains(ifuncs->by_name, symbol->name))
			continue;
		struct ifunc *ifunc = g_new(struct ifunc, 1);

		*ifunc = (struct ifunc){ .symbol = symbol, .versions = ARRAY_NEW(uint64_t) };
		g_ptr_array_add(ifuncs->all, ifunc);
		g_hash_table_insert(ifuncs->by_name, (char *)symbol->name, ifunc);
	}
	return ifuncs;
}

const struct ifunc *ifuncs_named(const struct ifuncs *ifuncs, const char *name)
{
	return g_hash_table_lookup(ifuncs->by_name, name);
}

const GSList *ifuncs_choosing(const struct ifuncs *ifuncs, uint64_t address)
{
	return g_hash_table_lookup(ifuncs->by_version, KEY(address));
}
