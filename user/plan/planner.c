#include "user/plan/planner.h"

#include "schema/trace_format.h"
#include "user/base/containers.h"
#include "user/events/events.h"
#include "user/filter/js_call_name.h"
#include "user/filter/scope.h"
#include "user/plan/event_probes.h"
#include "user/plan/growth.h"
#include "user/plan/handlers.h"
#include "user/plan/hooks.h"
#include "user/plan/js/js_probes.h"
#include "user/plan/leaves.h"
#include "user/plan/model/kernel_functions.h"
#include "user/plan/model/muting.h"
#include "user/plan/overrides.h"
#include "user/plan/place/placement.h"
#include "user/plan/place/uretprobe_safety.h"
#include "user/plan/scheduler_hooks.h"
#include "user/plan/sites/sweep.h"
#include "user/plan/whole_program.h"
#include "user/runtime/runtimes.h"

/* The kernel allocates the whole table of probes up front. */
#define CAPACITY_GOVERNED (1 << 15)
#define CAPACITY_FROM_ROOTS (1 << 17)
#define CAPACITY_UNBOUNDED (1 << 20)

/* Call sites come to a probe for every 20 bytes or so. */
#define MAX_GOVERNED_CODE (512 << 10)

/* Past this, planning the whole program at once is cheaper than a wait for each caller. */
#define MAX_SEPARATE_PATCHES 1000

/* A function with one of these actions has to be seen wherever it is called. */
#define ENTRY_PROBE_ACTIONS \
	(ACTION_FILTER | ACTION_PATCH | ACTION_TRACE_ON | ACTION_TRACE_OFF | ACTION_FINISH)

static void meet_module(struct plan *plan, struct module *module)
{
	module->plan = g_new(struct module_plan, 1);
	*module->plan = (struct module_plan){ .whole = plan,
					      .functions = g_ptr_array_new(),
					      .probes = g_ptr_array_new(),
					      .probes_by_address = table_new(NULL) };
}

static void forget_module(void *module)
{
	struct module_plan *plan = ((struct module *)module)->plan;

	POINTERS_FOREACH (struct function, function, plan->functions) {
		function_forget_body(function);
		function_plan_free(function);
	}
	g_ptr_array_unref(plan->functions);
	g_ptr_array_unref(plan->probes);
	g_hash_table_unref(plan->probes_by_address);
	module_values_free(plan->values);
	g_clear_pointer(&plan->compiler_switches, g_ptr_array_unref);
	sweep_free(plan->kept_sweep);
	g_free(plan->watched);
	g_free(plan->far_targets.bits);
	g_free(plan);
}

static struct function *new_stand_in(struct plan *plan, const char *path, const char *name,
				     enum skip_reason reason)
{
	struct module *module = module_new_stand_in(path, name);

	meet_module(plan, module);
	struct function *function = plan_function_at(module, 0);

	function->plan->skip_reason = reason;
	return function;
}

static void free_stand_in(struct module *module)
{
	forget_module(module);
	module_free(module);
}

struct error *plan_new(const struct plan_options *options, struct plan **out)
{
	AUTO(values) struct values *values = NULL;
	AUTO(events) struct events *events = NULL;
	struct selector *selector;

	TRY(events_new(options->filter, &events));
	TRY(values_new(options->filter, &values));
	TRY(selector_new(options->filter, &selector));
	struct plan *plan = g_new0(struct plan, 1);
	unsigned actions = selector_actions(selector);

	if (options->js)
		selector_prefer_js(selector);
	plan->options = *options;
	plan->selector = selector;
	plan->events = TAKE(events);
	plan->values = TAKE(values);
	/* Under --js, a place in a pattern is a script's, which needs no DWARF. */
	plan->source_lines =
		options->source_lines || (!options->js && ((actions & ACTION_LOCATION) ||
							   selector_needs_source_lines(selector)));
	plan->cache = module_cache_new(&(struct module_options){
		.runtimes = runtimes,
		.symbol_directory = options->symbol_directory,
		.names_stdlib = options->nest_libcall || options->sampled ||
				(actions & (ACTION_STACK | ACTION_CALLSITE)),
		.selector = selector,
		.reads_dwarf = plan->values || plan->source_lines || (actions & ACTION_CALLSITE),
	});
	plan->modules = g_ptr_array_new_with_free_func(forget_module);
	plan->jit = new_stand_in(plan, "/[anonymous]", "[jit]", SKIP_GENERATED);
	plan->vdso = new_stand_in(plan, "/[vdso]", "[vdso]", SKIP_KERNEL);
	plan->js = new_stand_in(plan, JS_MODULE, "[js]", SKIP_NONE);
	plan->js->module->stand_in_bytes = JS_MODULE_SIZE;
	if (options->kernel) {
		struct module *kernel = module_new_stand_in("/" KERNEL_MODULE, NULL);

		meet_module(plan, kernel);
		plan->kernel = kernel_functions_new(kernel);
	}
	plan->unexpanded = g_ptr_array_new();
	plan->warned_patterns = table_new(NULL);
	plan->probes = g_ptr_array_new_with_free_func(probe_free);
	plan->changed = g_ptr_array_new();
	plan->scheduler_probes = g_ptr_array_new();
	plan->value_sets = value_sets_new();
	for (int i = 0; i < RESULT_SOURCES; i++)
		plan->any_results[i].probes = g_ptr_array_new();
	plan->is_empty = options->sampled && !actions && !plan_wants_details(plan) &&
			 !plan->events && !plan->kernel && !options->js &&
			 !watch_points_exist(&options->watch);
	plan->grows_from_roots =
		(actions & ACTION_FILTER) && !(actions & ACTION_PATCH) && !options->uretprobes;
	plan->capacity = plan->grows_from_roots && options->filter->depth ? CAPACITY_FROM_ROOTS
									  : CAPACITY_UNBOUNDED;
	if (options->governed || plan->is_empty)
		plan->capacity = CAPACITY_GOVERNED;
	*out = plan;
	return NULL;
}

void plan_free(struct plan *plan)
{
	if (!plan)
		return;
	g_ptr_array_unref(plan->probes);
	g_hash_table_unref(plan->warned_patterns);
	g_ptr_array_unref(plan->changed);
	g_ptr_array_unref(plan->scheduler_probes);
	g_ptr_array_unref(plan->unexpanded);
	g_ptr_array_unref(plan->modules);
	free_stand_in(plan->jit->module);
	free_stand_in(plan->vdso->module);
	free_stand_in(plan->js->module);
	if (plan->kernel)
		free_stand_in(plan->kernel->module);
	g_free(plan->kernel);
	module_cache_free(plan->cache);
	for (int i = 0; i < RESULT_SOURCES; i++)
		g_ptr_array_unref(plan->any_results[i].probes);
	value_sets_free(plan->value_sets);
	values_free(plan->values);
	events_free(plan->events);
	selector_free(plan->selector);
	g_free(plan);
}

/* An -N function can run above any root but main, and then hides it. */
static unsigned entry_probe_actions(const struct plan *plan)
{
	const struct pattern_status *pattern;
	/* A trigger has to outlast the call sites on the way to it, which the governor may mute. */
	unsigned actions =
		ENTRY_PROBE_ACTIONS | (plan->options.governed ? ACTION_TIME | ACTION_SNAPSHOT : 0);

	for (size_t i = 0; (pattern = selector_pattern(plan->selector, i)); i++) {
		if ((pattern->actions & ACTION_FILTER) && !g_str_equal(pattern->name, "main"))
			return actions | ACTION_NOTRACE | ACTION_CONDITION;
	}
	return actions;
}

static void keep_if_selected(GPtrArray *selected, GHashTable *seen, struct function *function,
			     unsigned actions)
{
	if ((actions_of(function) & actions) && g_hash_table_add(seen, function))
		g_ptr_array_add(selected, function);
}

/* This also tells the selector which patterns match anything. */
static GPtrArray *find_selected(struct plan *plan, struct module *module)
{
	unsigned actions = entry_probe_actions(plan);
	GPtrArray *selected = g_ptr_array_new();
	g_autoptr(GHashTable) seen = table_new(NULL);
	bool named = selector_names_module(plan->selector, module->binary->path);

	if (!selector_actions(plan->selector) || (module->is_stdlib && !named))
		return selected;
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
		if (!symbol->is_ifunc &&
		    (module_symbol_actions(module, symbol->name, false) & actions))
			keep_if_selected(selected, seen, plan_function_at(module, symbol->address),
					 actions);
	}
	POINTERS_FOREACH (const struct ifunc, ifunc, module_ifuncs(module)->all) {
		ARRAY_FOREACH (const uint64_t, version, ifunc->versions)
			keep_if_selected(selected, seen, plan_function_at(module, *version),
					 actions);
	}
	if (module->main)
		keep_if_selected(selected, seen, plan_function_at(module, module->main), actions);
	/* A function without a symbol can be chosen by the name that a trace gave it. */
	const struct pattern_status *pattern;

	for (size_t i = 0; (pattern = selector_pattern(plan->selector, i)); i++) {
		const char *offset = g_strrstr(pattern->name, "+0x");
		uint64_t address = offset ? g_ascii_strtoull(offset + 1, NULL, 16) : 0;

		if (address && frames_range_at(module_frames(module), address))
			keep_if_selected(selected, seen, plan_function_at(module, address),
					 actions);
	}
	ARRAY_FOREACH (const struct import, import, imports_all(module_imports(module))) {
		if (module_symbol_actions(module, import->name, true) & actions &
		    ~(ACTION_NOTRACE | ACTION_CONDITION | ACTION_PATCH))
			keep_if_selected(selected, seen, plan_import_function(module, import),
					 actions);
	}
	return selected;
}

static void plan_selected(struct plan *plan, struct function *function)
{
	bool is_root = actions_of(function) & ACTION_FILTER;

	if (function->import && !function->import->stub) {
		plan_calls_through_slot(plan, function);
	} else if (function->address != function->module->binary->entry &&
		   (function->plan->has_all_callers ||
		    probe_entry(plan, function, EXIT_AT_CALLER))) {
		if (is_root && plan->grows_from_roots)
			plan_expand(plan, function, plan_depth_beneath(plan, function, 1));
		else if (!plan->grows_from_roots)
			function->plan->probed_depth = DEPTH_UNLIMITED;
	}
}

static bool has_probed_versions(struct module *module, const struct ifunc *ifunc)
{
	ARRAY_FOREACH (const uint64_t, version, ifunc->versions) {
		if (!plan_function_at(module, *version)->plan->has_entry_probe)
			return false;
	}
	return !ifunc->may_have_more;
}

/* What the patterns say about an IFUNC holds for its imports, whichever version is chosen. */
static void select_ifunc_imports(struct plan *plan, struct module *definer, struct module *importer)
{
	if (!selector_names_module(plan->selector, definer->binary->path) && definer->is_stdlib)
		return;
	if (!module_ifuncs(definer)->all->len)
		return;
	ARRAY_FOREACH (const struct import, import, imports_all(module_imports(importer))) {
		const struct ifunc *ifunc =
			import->defined_here && importer != definer
				? NULL
				: ifuncs_named(module_ifuncs(definer), import->name);
		unsigned actions = ifunc ? module_symbol_actions(definer, import->name, false) : 0;

		if (!actions)
			continue;
		struct function *function = plan_import_function(importer, import);

		selection_match_definition(function, definer);
		if ((actions & ENTRY_PROBE_ACTIONS) && !has_probed_versions(definer, ifunc)) {
			plan_selected(plan, function);
			plan->concerns_all_processes = true;
		}
	}
}

static void select_ifuncs(struct plan *plan, struct module *added)
{
	if (!selector_actions(plan->selector))
		return;
	POINTERS_FOREACH (struct module, other, plan->modules) {
		select_ifunc_imports(plan, added, other);
		if (other != added)
			select_ifunc_imports(plan, other, added);
	}
}

static struct error *plan_module(struct plan *plan, struct module *module)
{
	const struct filter_options *filter = plan->options.filter;
	g_autoptr(GPtrArray) selected = find_selected(plan, module);
	bool has_patches = selector_actions(plan->selector) & ACTION_PATCH;
	bool only_patches =
		has_patches && filter->no_libcall && selected->len < MAX_SEPARATE_PATCHES;
	bool covers_program = module->is_program && !only_patches && !plan->options.js &&
			      (!plan->grows_from_roots || plan->roots_are_live_calls);

	if (plan->events)
		plan_events(plan, module);
	plan_hooks(plan, module);
	/* Whoever asks for events alone does not want a large program probed whole. */
	if (plan->events && !has_patches &&
	    (plan->options.sampled || module->binary->code_size > MAX_GOVERNED_CODE))
		covers_program = false;
	/* Nor does -k make -g trace calls. */
	if (plan->kernel && plan->options.sampled && !selector_actions(plan->selector) &&
	    !plan->values)
		covers_program = false;
	if (covers_program && !plan->options.uretprobes && plan->options.governed &&
	    module->binary->code_size > MAX_GOVERNED_CODE) {
		plan->lacks_libcalls = has_patches;
		plan->roots_are_live_calls = plan->grows_from_roots = !has_patches;
		covers_program = false;
	}
	plan_handler_hooks(plan, module);
	plan_constructors(plan, module);
	plan_overrides_in_new_module(plan, module);
	plan_hiding_functions(plan, module);
	plan_scheduler_hooks(plan, module);
	plan_expand_queued(plan);
	if (plan->options.uretprobes) {
		TRY(uretprobes_check_module(module));
		if (module->is_program || selected->len)
			TRY(plan_with_uretprobes(plan, module, selected));
	} else if (covers_program) {
		return plan_whole_program(plan, module);
	} else if (plan->grows_from_roots) {
		plan_by_callers(plan, module, selected);
	}
	POINTERS_FOREACH (struct function, function, selected) {
		if (!plan->full && (!plan->options.uretprobes || function->import))
			plan_selected(plan, function);
	}
	select_ifuncs(plan, module);
	if (plan->full)
		return error_hint(
			error_new("the selection needs more than %u probes", plan->capacity),
			"choose fewer functions%s",
			plan->options.governed ? ", or lift the limit with --max-overhead=off"
					       : "");
	return NULL;
}

struct error *plan_add_module(struct plan *plan, struct module *module)
{
	module_load(module);
	meet_module(plan, module);
	g_ptr_array_add(plan->modules, module);
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab))
		selector_learn(plan->selector,
			       &(struct candidate){ .symbol = symbol->name,
						    .module = module->path,
						    .only_if_named = module->is_stdlib });
	if (plan->values)
		module->plan->values = module_values_new(plan->values, module->binary,
							 module->symtab, module->units);
	if (plan->is_empty)
		return NULL;
	struct error *err = plan->options.js ? plan_js_calls(plan, module) : NULL;

	error_keep_first(&err, plan_module(plan, module));
	return err;
}
