#include "user/plan/process_code.h"

#include "user/base/containers.h"
#include "user/binary/vdso.h"
#include "user/code/dependencies.h"
#include "user/plan/overrides.h"
#include "user/plan/sites/body.h"

struct process_code {
	const struct plan *plan;
	void (*refresh)(void *context);
	void *context;
	GArray *mappings;
	struct return_site anonymous_return;
	struct return_site kernel_return;
	GHashTable *return_sites;
	GHashTable *functions;	  /* by address */
	GHashTable *import_names; /* for a function that a pointer led to, the one to show */
	GHashTable *vdso_names;	  /* likewise, by address */
};

struct process_code *process_code_new(const struct plan *plan, void (*refresh)(void *context),
				      void *context)
{
	struct process_code *code = g_new0(struct process_code, 1);

	code->plan = plan;
	code->refresh = refresh;
	code->context = context;
	code->anonymous_return.is_anonymous = true;
	code->kernel_return.ends_signal_handler = true;
	code->mappings = ARRAY_NEW(struct mapping);
	code->return_sites = table_new(g_free);
	code->functions = table_new(NULL);
	code->import_names = table_new(NULL);
	code->vdso_names = table_new(NULL);
	return code;
}

void process_code_free(struct process_code *code)
{
	if (!code)
		return;
	g_array_unref(code->mappings);
	g_hash_table_unref(code->return_sites);
	g_hash_table_unref(code->functions);
	g_hash_table_unref(code->import_names);
	g_hash_table_unref(code->vdso_names);
	g_free(code);
}

bool process_code_set(struct process_code *code, GArray *mappings)
{
	bool unloaded = false;

	ARRAY_FOREACH (const struct mapping, old, code->mappings) {
		const struct mapping *now = mappings_find(mappings, old->start);

		unloaded |= old->module &&
			    (!now || now->module != old->module || now->bias != old->bias);
	}
	if (unloaded) {
		g_hash_table_remove_all(code->return_sites);
		g_hash_table_remove_all(code->functions);
		g_hash_table_remove_all(code->import_names);
		g_hash_table_remove_all(code->vdso_names);
	}
	g_array_unref(code->mappings);
	code->mappings = g_array_ref(mappings);
	return unloaded;
}

GArray *process_code_mappings(const struct process_code *code)
{
	return code->mappings;
}

struct module *process_code_find(struct process_code *code, uint64_t address, uint64_t *own)
{
	const struct mapping *mapping = mappings_find(code->mappings, address);

	if (!mapping && code->refresh) {
		code->refresh(code->context);
		mapping = mappings_find(code->mappings, address);
	}
	if (!mapping || !mapping->module ||
	    !binary_is_code(mapping->module->binary, address - mapping->bias))
		return NULL;
	*own = address - mapping->bias;
	return mapping->module;
}

static bool exports(struct module *module, const char *name)
{
	return module && symtab_find_exported(module->symtab, name);
}

/* The loader maps libraries downwards, in the order it searches them. */
struct module *process_code_definer(struct process_code *code, const struct function *import)
{
	/*
	 * A module does not define what it imports, and indexing a large one's names takes 20 ms.
	 */
	const struct module *skipped = import->import->defined_here ? NULL : import->module;
	struct module *last_resort = NULL;

	ARRAY_FOREACH (const struct mapping, mapping, code->mappings) {
		if (mapping->module && mapping->module->is_program && mapping->module != skipped &&
		    exports(mapping->module, import->name))
			return mapping->module;
	}
	for (unsigned i = code->mappings->len; i > 0; i--) {
		struct module *module = g_array_index(code->mappings, struct mapping, i - 1).module;

		if (!exports(module, import->name))
			continue;
		if (!library_is_private(code->mappings, module, import->module))
			return module;
		last_resort = last_resort ?: module;
	}
	return last_resort;
}

/* Finds what a GOT slot that is not bound yet will point to. */
static struct function *find_definition(struct process_code *code, const struct function *import)
{
	struct module *module = process_code_definer(code, import);
	const struct symbol *symbol =
		module ? symtab_find_exported(module->symtab, import->name) : NULL;

	return symbol && !symbol->is_ifunc ? plan_function_at(module, symbol->address) : NULL;
}

/* NULL for an address in a PLT that is not a stub: the slot is not bound yet. */
static struct function *function_at(struct process_code *code, uint64_t address)
{
	struct function *function = g_hash_table_lookup(code->functions, KEY(address));
	uint64_t own = 0;

	if (function)
		return function;
	struct module *module = process_code_find(code, address, &own);

	if (!module) {
		const struct mapping *mapping = mappings_find(code->mappings, address);

		return mapping && mapping->is_kernels ? code->plan->vdso : code->plan->jit;
	}
	if (imports_in_plt(module_imports(module), own) && !imports_by_stub(module->imports, own))
		return NULL;
	function = plan_function_at(module, own);
	g_hash_table_insert(code->functions, KEY(address), function);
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
	for (const GSList *item = ifuncs_choosing(module_ifuncs(module), function->address); item;
	     item = item->next) {
		if (g_str_equal(((const struct ifunc *)item->data)->symbol->name, name))
			return true;
	}
	return false;
}

/* If the caller imports one of a function's aliases, that is taken to be the name it called. */
static struct function *name_from_imports(struct module *caller, struct function *actual)
{
	struct function *shown = actual;

	ARRAY_FOREACH (const struct import, import, imports_all(module_imports(caller))) {
		if (!answers_to(actual, import->name))
			continue;
		struct function *function = plan_import_function(caller, import);

		if (actions_of(function) & ~ACTION_HIDE)
			return function;
		if (shown == actual && actual->module->is_stdlib)
			shown = function;
	}
	return shown;
}

static struct function *shown_for_pointer(struct process_code *code, struct module *caller,
					  struct function *actual)
{
	if (actual->module == caller || !actual->module->binary || !caller->binary ||
	    (actions_of(actual) & ~ACTION_HIDE) || caller->is_stdlib)
		return function_shown(actual);
	struct function *shown = g_hash_table_lookup(code->import_names, actual);

	if (!shown) {
		shown = function_shown(name_from_imports(caller, actual));
		g_hash_table_insert(code->import_names, actual, shown);
	}
	return shown;
}

/* The C library's IFUNCs gettimeofday and time resolve to the kernel's functions. */
static struct function *shown_for_vdso(struct process_code *code, struct module *caller,
				       struct function *vdso, uint64_t target)
{
	struct function *shown = g_hash_table_lookup(code->vdso_names, KEY(target));

	if (shown)
		return shown;
	g_autofree char *name =
		vdso_function_at(target - mappings_find(code->mappings, target)->start);

	shown = vdso;
	ARRAY_FOREACH (const struct import, import, imports_all(module_imports(caller))) {
		if (g_strcmp0(import->name, name) == 0)
			shown = plan_import_function(caller, import);
	}
	g_hash_table_insert(code->vdso_names, KEY(target), shown);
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
	bool is_followed = skip_reason_of(function) == SKIP_RUNTIME
				   ? module->is_stdlib && may_hide_overrides(function)
				   : !skip_reason_of(function);

	function->plan->following_judged = true;
	function->plan->needs_following =
		!module->is_program && is_followed &&
		!(selector_actions(plan_of(module)->selector) & ACTION_PATCH) &&
		makes_calls(function);
}

/* The C library's own names for versions, such as __strlen_avx2, are not what anybody calls. */
static bool is_private_version(const struct function *function)
{
	return function->is_version &&
	       (function->module->is_stdlib || g_str_has_prefix(function->selection->name, "__"));
}

static struct callee find_callee(struct process_code *code, struct module *caller,
				 struct function *named, uint64_t target)
{
	if (named && !named->import)
		return (struct callee){ function_shown(named), named };
	struct function *actual = target ? function_at(code, target) : NULL;

	if (!named && !actual)
		return (struct callee){ code->plan->jit, NULL };
	if (!named && skip_reason_of(actual) == SKIP_KERNEL && caller->binary && !caller->is_stdlib)
		return (struct callee){ shown_for_vdso(code, caller, actual, target), actual };
	if (!named && !actual->import)
		return (struct callee){ shown_for_pointer(code, caller, actual), actual };
	struct function *import = named ? named : actual;

	if (!actual || actual->import)
		actual = find_definition(code, import);
	/*
	 * A call that only looks like a library call, or one that a pattern knows by its
	 * definition.
	 */
	bool show_actual = actual && !(actions_of(import) & ~ACTION_HIDE) &&
			   actual->module->binary &&
			   ((actual->module == import->module && !is_private_version(actual)) ||
			    (actions_of(actual) & ~ACTION_HIDE));

	return (struct callee){ show_actual ? function_shown(actual) : import, actual };
}

struct callee process_code_callee(struct process_code *code, struct module *caller,
				  struct function *named, uint64_t target)
{
	struct callee callee = find_callee(code, caller, named, target);

	if (callee.actual && callee.actual->module != caller &&
	    !callee.actual->plan->following_judged)
		judge_following(callee.actual);
	return callee;
}

struct return_site *process_code_return_site(struct process_code *code, uint64_t address)
{
	struct return_site *site = g_hash_table_lookup(code->return_sites, KEY(address));
	uint64_t own = 0;

	if (site)
		return site;
	struct module *module = process_code_find(code, address, &own);
	const struct code_range *range =
		module ? frames_range_at(module_frames(module), own) : NULL;
	const struct mapping *mapping = module ? NULL : mappings_find(code->mappings, address);

	if (mapping && mapping->is_kernels)
		return &code->kernel_return;
	/* JIT code has any number of return addresses, so they share one entry. */
	if (!module)
		return &code->anonymous_return;
	site = g_new0(struct return_site, 1);
	site->ends_signal_handler =
		(range && range->is_signal_return) || code_is_signal_return(module->binary, own);
	g_hash_table_insert(code->return_sites, KEY(address), site);
	return site;
}
