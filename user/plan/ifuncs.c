#include "user/plan/ifuncs.h"

#include "user/base/containers.h"
#include "user/binary/code.h"

struct ifuncs {
	GPtrArray *all;
	GHashTable *by_name;
	GHashTable *by_version; /* address -> list */
};

static void free_ifunc(void *pointer)
{
	struct ifunc *ifunc = pointer;

	g_array_unref(ifunc->versions);
	g_free(ifunc);
}

static void free_list(void *list)
{
	g_slist_free(list);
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

static void add_version(struct module *module, struct ifunc *ifunc, uint64_t pointer)
{
	uint64_t address = binary_code_address(module->binary, pointer);
	const struct code_range *range = frames_range_at(module->frames, address);
	GHashTable *by_version = module->ifuncs->by_version;
	GSList *list = g_hash_table_lookup(by_version, KEY(address));

	if (!range || range->start != address || address == ifunc->symbol->address ||
	    g_slist_find(list, ifunc))
		return;
	g_array_append_val(ifunc->versions, address);
	g_hash_table_steal(by_version, KEY(address));
	g_hash_table_insert(by_version, KEY(address),
			    g_slist_insert_sorted(list, ifunc, compare_names));
}

static void read_resolver(struct module *module, struct ifunc *ifunc)
{
	uint64_t start = ifunc->symbol->address;
	const struct code_range *range = frames_range_at(module_frames(module), start);
	struct code_reader reader = { module->binary, module->symtab, module->decoder, start,
				      range ? range->start + range->size : start };
	struct instruction instruction;

	while (reader.next < reader.end && code_read(&reader, &instruction)) {
		if (instruction.kind == INSTRUCTION_CALL || instruction.indirect ||
		    (instruction.target && instruction.target - start >= reader.end - start))
			ifunc->may_have_more = true;
		else if (instruction.reference)
			add_version(module, ifunc, instruction.reference);
	}
	ifunc->may_have_more |= reader.next < reader.end || ifunc->versions->len < 2;
}

static struct ifuncs *ifuncs_of(struct module *module)
{
	if (module->ifuncs)
		return module->ifuncs;
	struct ifuncs *ifuncs = module->ifuncs = g_new(struct ifuncs, 1);

	*ifuncs =
		(struct ifuncs){ g_ptr_array_new_with_free_func(free_ifunc),
				 g_hash_table_new(g_str_hash, g_str_equal), table_new(free_list) };
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
		if (!symbol->is_ifunc || g_hash_table_contains(ifuncs->by_name, symbol->name))
			continue;
		struct ifunc *ifunc = g_new(struct ifunc, 1);

		*ifunc = (struct ifunc){ .symbol = symbol, .versions = ARRAY_NEW(uint64_t) };
		g_ptr_array_add(ifuncs->all, ifunc);
		g_hash_table_insert(ifuncs->by_name, (char *)symbol->name, ifunc);
		read_resolver(module, ifunc);
	}
	return ifuncs;
}

GPtrArray *module_ifuncs(struct module *module)
{
	return ifuncs_of(module)->all;
}

const struct ifunc *module_ifunc_named(struct module *module, const char *name)
{
	return g_hash_table_lookup(ifuncs_of(module)->by_name, name);
}

const GSList *module_ifuncs_of(struct module *module, uint64_t address)
{
	return g_hash_table_lookup(ifuncs_of(module)->by_version, KEY(address));
}
