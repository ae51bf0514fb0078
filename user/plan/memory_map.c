#include "user/plan/memory_map.h"

#include "user/base/containers.h"
#include "user/binary/code.h"
#include "user/binary/vdso.h"
#include "user/plan/body.h"
#include "user/plan/dependencies.h"
#include "user/plan/ifuncs.h"
#include "user/plan/overrides.h"

struct memory_map {
	struct module *anonymous;
	struct address_source source;
	GArray *mappings;
	struct return_site anonymous_return;
	struct return_site kernel_return;
	GHashTable *return_sites;
	GHashTable *functions;	  /* by address */
	GHashTable *import_names; /* for a function that a pointer led to, the one to show */
	GHashTable *vdso_names;	  /* likewise, by address */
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
	map->vdso_names = table_new(NULL);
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
	g_hash_table_unref(map->vdso_names);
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
		g_hash_table_remove_all(map->vdso_names);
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

static bool exports(struct module *module, const char *name)
{
	return module && symtab_find_exported(module->symtab, name);
}

/* The loader maps libraries downwards, in the order it searches them. */
struct module *memory_map_definer(struct memory_map *map, const struct function *import)
{
	/* Indexing the names of a large program takes 20 ms, and it does not define what it
	 * imports. */
	const struct module *skipped = import->import->defined_here ? NULL : import->module;
	struct module *last_resort = NULL;

	ARRAY_FOREACH (const struct mapping, mapping, map->mappings) {
		if (mapping->module && mapping->module->is_program && mapping->module != skipped &&
		    exports(mapping->module, import->name))
			return mapping->module;
	}
	for (unsigned i = map->mappings->len; i > 0; i--) {
		struct module *module = g_array_index(map->mappings, struct mapping, i - 1).module;

		if (!exports(module, import->name))
			continue;
		if (!library_is_private(map->mappings, module, import->module))
			return module;
		last_resort = last_resort ?: module;
	}
	return last_resort;
}

/* For a slot that is bound lazily. */
static struct function *find_definition(struct memory_map *map, const struct function *import)
{
	struct module *module = memory_map_definer(map, import);
	const struct symbol *symbol =
		module ? symtab_find_exported(module->symtab, import->name) : NULL;

	return symbol && !symbol->is_ifunc ? module_function_at(module, symbol->address) : NULL;
}

/* NULL for an address in a PLT that is not a stub: the slot is not bound yet. */
static struct function *function_at(struct memory_map *map, uint64_t address)
{
	struct function *function = g_hash_table_lookup(map->functions, KEY(address));
	uint64_t own = 0;

	if (function)
		return function;
	struct module *module = memory_map_find(map, address, &own);

	if (!module) {
		const struct mapping *mapping = mapping_at(map->mappings, address);

		return module_function_at(
			mapping && mapping->is_kernels ? map->anonymous->vdso : map->anonymous, 0);
	}
	if (imports_in_plt(module_imports(module), own) && !imports_by_stub(module->imports, own))
		return NULL;
	function = module_function_at(module, own);
	g_hash_table_insert(map->functions, KEY(address), function);
	return function;
}

static bool answers_to(const struct function *function, const char *name)
{
	struct module *module = function->module;

	for (const struct symbol *alias = symtab_find(module->symtab, function->address); alias;
	     alias = symtab_next_alias(module->symtab, alias)) {
		if (alias->exported && g_str_equal(alias->name, name))
			return true;
	}
	for (const GSList *item = module_ifuncs_of(module, function->address); item;
	     item = item->next) {
		if (g_str_equal(((const struct ifunc *)item->data)->symbol->name, name))
			return true;
	}
	return false;
}

/* Of the names that a function has, one that the caller imports is the one that it called. */
static struct function *name_from_imports(struct module *caller, struct function *actual)
{
	struct function *shown = actual;

	ARRAY_FOREACH (const struct import, import, imports_all(module_imports(caller))) {
		if (!answers_to(actual, import->name))
			continue;
		struct function *function = module_import_function(caller, import);

		if (function->rule.actions & ~ACTION_HIDE)
			return function;
		if (shown == actual && actual->module->is_runtime)
			shown = function;
	}
	return shown;
}

static struct function *shown_for_pointer(struct memory_map *map, struct module *caller,
					  struct function *actual)
{
	if (actual->module == caller || !actual->module->binary || !caller->binary ||
	    (actual->rule.actions & ~ACTION_HIDE) || caller->is_runtime)
		return function_shown(actual);
	struct function *shown = g_hash_table_lookup(map->import_names, actual);

	if (!shown) {
		shown = function_shown(name_from_imports(caller, actual));
		g_hash_table_insert(map->import_names, actual, shown);
	}
	return shown;
}

/* The C library's IFUNCs gettimeofday and time resolve to the kernel's functions. */
static struct function *shown_for_vdso(struct memory_map *map, struct module *caller,
				       struct function *vdso, uint64_t target)
{
	struct function *shown = g_hash_table_lookup(map->vdso_names, KEY(target));

	if (shown)
		return shown;
	g_autofree char *name = vdso_function_at(target - mapping_at(map->mappings, target)->start);

	shown = vdso;
	ARRAY_FOREACH (const struct import, import, imports_all(module_imports(caller))) {
		if (g_strcmp0(import->name, name) == 0)
			shown = module_import_function(caller, import);
	}
	g_hash_table_insert(map->vdso_names, KEY(target), shown);
	return shown;
}

static bool makes_calls(struct function *function)
{
	const struct body *body = function_body(function);

	for (unsigned i = 0; body && i < body->sites->len; i++) {
		const struct site *site = &g_array_index(body->sites, struct site, i);

		if (site->kind == SITE_TAIL || site_comes_back(function->module, site))
			return true;
	}
	return body && body->has_unprobed_sites;
}

/* With -P, what lies beneath a library call was not asked for. */
static void judge_following(struct function *function)
{
	const struct module *module = function->module;
	bool is_followed = function->skip_reason == SKIP_RUNTIME
				   ? module->is_runtime && may_hide_overrides(function)
				   : !function->skip_reason;

	function->following_judged = true;
	function->needs_following = !module->is_program && is_followed &&
				    !(selector_actions(module->options->selector) & ACTION_PATCH) &&
				    makes_calls(function);
}

/* The C library's own names for versions, such as __strlen_avx2, are not what anybody calls. */
static bool is_private_version(const struct function *function)
{
	return function->is_version &&
	       (function->module->is_runtime || g_str_has_prefix(function->name, "__"));
}

static struct callee find_callee(struct memory_map *map, struct module *caller,
				 struct function *named, uint64_t target)
{
	if (named && !named->import)
		return (struct callee){ function_shown(named), named };
	struct function *actual = target ? function_at(map, target) : NULL;

	if (!named && !actual)
		return (struct callee){ module_function_at(map->anonymous, 0), NULL };
	if (!named && actual->skip_reason == SKIP_KERNEL && caller->binary && !caller->is_runtime)
		return (struct callee){ shown_for_vdso(map, caller, actual, target), actual };
	if (!named && !actual->import)
		return (struct callee){ shown_for_pointer(map, caller, actual), actual };
	struct function *import = named ? named : actual;

	if (!actual || actual->import)
		actual = find_definition(map, import);
	/* A call that only looks like a library call, or one that a pattern knows by its
	 * definition. */
	bool show_actual = actual && !(import->rule.actions & ~ACTION_HIDE) &&
			   actual->module->binary &&
			   ((actual->module == import->module && !is_private_version(actual)) ||
			    (actual->rule.actions & ~ACTION_HIDE));

	return (struct callee){ show_actual ? function_shown(actual) : import, actual };
}

struct callee memory_map_callee(struct memory_map *map, struct module *caller,
				struct function *named, uint64_t target)
{
	struct callee callee = find_callee(map, caller, named, target);

	if (callee.actual && callee.actual->module != caller && !callee.actual->following_judged)
		judge_following(callee.actual);
	return callee;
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
