#include "user/plan/memory_map.h"

#include "user/base/containers.h"
#include "user/binary/code.h"
#include "user/plan/body.h"

struct memory_map {
	struct module *anonymous;
	struct address_source source;
	GArray *mappings;
	struct return_site anonymous_return;
	struct return_site kernel_return;
	GHashTable *return_sites;
	GHashTable *functions;	  /* by address */
	GHashTable *import_names; /* for a function without a symbol, an import that leads there */
};

struct memory_map *memory_map_new(struct module *anonymous, const struct address_source *source)
{
	struct memory_map *map = g_new0(struct memory_map, 1);

	map->anonymous = anonymous;
	map->anonymous_return.is_anonymous = true;
	map->kernel_return.ends_signal_handler = true;
	if (source)
		map->source = *source;
	map->mappings = ARRAY_NEW(struct mapping);
	map->return_sites = table_new(g_free);
	map->functions = table_new(NULL);
	map->import_names = table_new(NULL);
	return map;
}

void memory_map_free(struct memory_map *map)
{
	if (!map)
		return;
	g_array_unref(map->mappings);
	g_hash_table_unref(map->return_sites);
	g_hash_table_unref(map->functions);
	g_hash_table_unref(map->import_names);
	g_free(map);
}

static const struct mapping *mapping_at(GArray *mappings, uint64_t address)
{
	const struct mapping *mapping = array_floor(mappings, address);

	return mapping && address < mapping->end ? mapping : NULL;
}

bool memory_map_set(struct memory_map *map, GArray *mappings)
{
	bool unloaded = false;

	ARRAY_FOREACH (const struct mapping, old, map->mappings) {
		const struct mapping *now = mapping_at(mappings, old->start);

		unloaded |= old->module &&
			    (!now || now->module != old->module || now->bias != old->bias);
	}
	if (unloaded) {
		g_hash_table_remove_all(map->return_sites);
		g_hash_table_remove_all(map->functions);
		g_hash_table_remove_all(map->import_names);
	}
	g_array_unref(map->mappings);
	map->mappings = g_array_ref(mappings);
	return unloaded;
}

GArray *memory_map_mappings(const struct memory_map *map)
{
	return map->mappings;
}

struct module *memory_map_find(struct memory_map *map, uint64_t address, uint64_t *own)
{
	const struct mapping *mapping = mapping_at(map->mappings, address);

	if (!mapping && map->source.refresh) {
		map->source.refresh(map->source.context);
		mapping = mapping_at(map->mappings, address);
	}
	if (!mapping || !mapping->module ||
	    !binary_is_code(mapping->module->binary, address - mapping->bias))
		return NULL;
	*own = address - mapping->bias;
	return mapping->module;
}

bool memory_map_bias(const struct memory_map *map, const struct module *module, uint64_t *bias)
{
	uint64_t largest = 0;

	/* V8 maps a part of its file a second time. */
	ARRAY_FOREACH (const struct mapping, mapping, map->mappings) {
		if (mapping->module == module && mapping->end - mapping->start > largest) {
			largest = mapping->end - mapping->start;
			*bias = mapping->bias;
		}
	}
	return largest;
}

static struct function *exported_function(struct module *module, const char *name, bool *found)
{
	const struct symbol *symbol = module ? symtab_find_exported(module->symtab, name) : NULL;

	*found = symbol;
	return symbol && !symbol->is_ifunc ? module_function_at(module, symbol->address) : NULL;
}

/* For a slot that is bound lazily. The loader maps libraries downwards, in the order it searches
 * them. */
static struct function *find_definition(struct memory_map *map, const struct function *import)
{
	/* Indexing the names of a large program takes 20 ms, and it does not define what it
	 * imports. */
	const struct module *skipped = import->import->defined_here ? NULL : import->module;
	const char *name = import->name;
	struct function *function = NULL;
	bool found = false;

	ARRAY_FOREACH (const struct mapping, mapping, map->mappings) {
		if (!found && mapping->module && mapping->module->is_program &&
		    mapping->module != skipped)
			function = exported_function(mapping->module, name, &found);
	}
	for (unsigned i = map->mappings->len; i > 0 && !found; i--)
		function = exported_function(
			g_array_index(map->mappings, struct mapping, i - 1).module, name, &found);
	return function;
}

/* NULL for an address in a PLT that is not a stub: the slot is not bound yet. */
static struct function *function_at(struct memory_map *map, uint64_t address)
{
	struct function *function = g_hash_table_lookup(map->functions, KEY(address));
	uint64_t own = 0;

	if (function)
		return function;
	struct module *module = memory_map_find(map, address, &own);

	if (!module)
		return module_function_at(map->anonymous, 0);
	if (imports_in_plt(module_imports(module), own) && !imports_by_stub(module->imports, own))
		return NULL;
	function = module_function_at(module, own);
	g_hash_table_insert(map->functions, KEY(address), function);
	return function;
}

static bool resolver_offers(struct function *resolver, const struct function *version)
{
	const struct body *body = function_body(resolver);

	if (!body)
		return false;
	ARRAY_FOREACH (const uint64_t, address, body->references) {
		if (*address == version->address)
			return true;
	}
	return false;
}

/*
 * A stripped C library has no name for the version of strlen that it picked, but strlen's resolver
 * refers to it. Of several such names, one that the caller imports is best.
 */
static struct function *name_from_resolvers(struct module *caller, struct function *version)
{
	struct module *library = version->module;
	const char *name = NULL;

	if (symtab_find(library->symtab, version->address))
		return version;
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(library->symtab)) {
		if (!symbol->is_ifunc ||
		    !resolver_offers(module_function_at(library, symbol->address), version))
			continue;
		ARRAY_FOREACH (const struct import, import, imports_all(module_imports(caller))) {
			if (g_str_equal(import->name, symbol->name))
				return module_import_function(caller, import);
		}
		name = name && *symbol->name == '_' ? name : symbol->name;
	}
	if (name)
		version->name = name;
	return version;
}

static struct function *shown_for_pointer(struct memory_map *map, struct module *caller,
					  struct function *actual)
{
	if (!actual->module->is_runtime || actual->module == caller)
		return actual;
	struct function *shown = g_hash_table_lookup(map->import_names, actual);

	if (!shown) {
		shown = name_from_resolvers(caller, actual);
		g_hash_table_insert(map->import_names, actual, shown);
	}
	return shown;
}

struct callee memory_map_callee(struct memory_map *map, struct module *caller,
				struct function *named, uint64_t target)
{
	if (named && !named->import)
		return (struct callee){ named, named };
	struct function *actual = target ? function_at(map, target) : NULL;

	if (!named && !actual)
		return (struct callee){ module_function_at(map->anonymous, 0), NULL };
	if (!named && !actual->import)
		return (struct callee){ shown_for_pointer(map, caller, actual), actual };
	struct function *import = named ? named : actual;

	if (!actual || actual->import)
		actual = find_definition(map, import);
	/* A call that only looks like a library call, or one that a pattern knows by its
	 * definition. */
	bool show_actual =
		actual && !(import->rule.actions & ~ACTION_HIDE) && actual->module->binary &&
		(actual->module == import->module || (actual->rule.actions & ~ACTION_HIDE));

	return (struct callee){ show_actual ? actual : import, actual };
}

struct return_site *memory_map_return_site(struct memory_map *map, uint64_t address)
{
	struct return_site *site = g_hash_table_lookup(map->return_sites, KEY(address));
	uint64_t own = 0;

	if (site)
		return site;
	struct module *module = memory_map_find(map, address, &own);
	const struct code_range *range =
		module ? frames_range_at(module_frames(module), own) : NULL;
	const struct mapping *mapping = module ? NULL : mapping_at(map->mappings, address);

	if (mapping && mapping->is_kernels)
		return &map->kernel_return;
	/* JIT code would add addresses without end. */
	if (!module)
		return &map->anonymous_return;
	site = g_new0(struct return_site, 1);
	site->ends_signal_handler =
		(range && range->is_signal_return) || code_is_signal_return(module->binary, own);
	g_hash_table_insert(map->return_sites, KEY(address), site);
	return site;
}
