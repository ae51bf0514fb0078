#include "user/plan/describe.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/events/events.h"
#include "user/plan/patch/limits.h"
#include "user/plan/patch/patches.h"

enum probe_way {
	WAY_STUB,
	WAY_EMULATED,
	WAY_STEPPED,
	WAY_COUNT,
};

static const char *const way_names[WAY_COUNT] = { "stub", "emulated", "stepped" };

static const char *const role_names[] = { "entry",   "call",	    "tail",	 "resume",
					  "leave",   "uretprobe",   "catch",	 "longjmp",
					  "loader",  "spawn",	    "text-copy", "throw",
					  "setjmp",  "event",	    "event-end", "sigaction",
					  "landing", "hides-calls", "scheduler" };

char *function_display_name(const struct function *function)
{
	g_autofree char *name = demangle(function->selection->name,
					 plan_of(function->module)->options.filter->demangle);

	return text_printable(name);
}

static int compare_probes(const void *left, const void *right)
{
	const struct probe *a = *(struct probe *const *)left, *b = *(struct probe *const *)right;

	return a->owner != b->owner ? COMPARE(a->owner->address, b->owner->address)
				    : COMPARE(a->address, b->address);
}

static int compare_functions(const void *left, const void *right)
{
	return COMPARE((*(struct function *const *)left)->address,
		       (*(struct function *const *)right)->address);
}

static int compare_modules(const void *left, const void *right)
{
	const struct module *a = *(struct module *const *)left, *b = *(struct module *const *)right;

	return a->is_program != b->is_program ? b->is_program - a->is_program
					      : g_strcmp0(a->binary->path, b->binary->path);
}

static int compare_paths(const void *a, const void *b)
{
	return g_strcmp0((*(struct module *const *)a)->path, (*(struct module *const *)b)->path);
}

static GPtrArray *sorted_modules(const struct plan *plan, GCompareFunc compare)
{
	GPtrArray *modules = g_ptr_array_new();

	g_ptr_array_extend(modules, plan->modules, NULL, NULL);
	g_ptr_array_sort(modules, compare);
	return modules;
}

static void describe_probe(GString *text, const struct probe *probe, enum probe_way way)
{
	g_autoptr(GString) roles = g_string_new(NULL);

	for (size_t bit = 0; bit < G_N_ELEMENTS(role_names); bit++) {
		if (probe->roles & (1 << bit))
			g_string_append_printf(roles, "%s%s", roles->len ? "+" : "",
					       role_names[bit]);
	}
	g_string_append_printf(text, "    %#10" PRIx64 "  %-8s  %s", probe->address, way_names[way],
			       roles->str);
	if (probe->roles & (ROLE_CALL | ROLE_TAIL)) {
		g_autofree char *callee = probe->callee
						  ? function_display_name(probe->callee)
						  : g_strdup("(indirect: followed when it runs)");

		g_string_append_printf(text, " %s", callee);
	}
	g_string_append_c(text, '\n');
}

static void describe_probes(GString *text, struct module *module, bool has_stubs, unsigned *counts)
{
	g_autoptr(GPtrArray) probes = g_ptr_array_copy(module->plan->probes, NULL, NULL);
	g_autoptr(GPtrArray) patches = g_ptr_array_new_with_free_func(patch_free);
	__attribute__((cleanup(patched_code_clear))) struct patched_code code =
		patched_code_new(module);
	const struct function *owner = NULL;

	if (has_stubs && probes->len && module_can_be_patched(module))
		patches_choose(&code, probes, NULL, patches);
	g_ptr_array_sort(probes, compare_probes);
	POINTERS_FOREACH (const struct probe, probe, probes) {
		enum probe_way way = patched_code_find(&code, probe->address) ? WAY_STUB
				     : probe->stepped			      ? WAY_STEPPED
									      : WAY_EMULATED;

		if (probe->owner != owner) {
			g_autofree char *name = function_display_name(probe->owner);

			g_string_append_printf(text, "  %s\n", name);
		}
		owner = probe->owner;
		describe_probe(text, probe, way);
		counts[way]++;
	}
}

static const char *reason_left_out(const struct function *function)
{
	if (actions_of(function) & ACTION_NOTRACE)
		return "excluded by -N";
	if (actions_of(function) & ACTION_UNPATCH)
		return "excluded by -U";
	if (skip_reason_of(function))
		return skip_reason_text(skip_reason_of(function));
	if (function->plan->has_unprobed_calls)
		return "in part: some of its calls cannot be probed safely";
	if (function->size < plan_of(function->module)->options.filter->min_size)
		return "smaller than -Z";
	return NULL;
}

static void describe_omissions(GString *text, struct module *module)
{
	g_autoptr(GPtrArray) functions = g_ptr_array_new();

	POINTERS_FOREACH (struct function, function, module->plan->functions) {
		if (reason_left_out(function))
			g_ptr_array_add(functions, function);
	}
	g_ptr_array_sort(functions, compare_functions);
	POINTERS_FOREACH (const struct function, function, functions) {
		g_autofree char *name = function_display_name(function);

		g_string_append_printf(text, "  %s: %s\n", name, reason_left_out(function));
	}
}

static const char *reason_against_stubs(const struct plan *plan)
{
	const char *reason = plan_reason_against_stubs(plan);

	POINTERS_FOREACH (const struct module, module, plan->modules) {
		if (!reason && module->is_program)
			reason = program_reason_against_stubs(module);
	}
	return reason;
}

static void describe_counts(GString *text, const unsigned *counts, const char *reason)
{
	g_string_append_printf(
		text, "%u probes: ", counts[WAY_STUB] + counts[WAY_EMULATED] + counts[WAY_STEPPED]);
	if (!reason)
		g_string_append_printf(text, "%u in stubs, ", counts[WAY_STUB]);
	g_string_append_printf(
		text, "%u on instructions that the kernel emulates, %u on ones that it steps",
		counts[WAY_EMULATED], counts[WAY_STEPPED]);
	if (reason)
		g_string_append_printf(text, "; uprobes only, because %s", reason);
	g_string_append_c(text, '\n');
}

char *plan_describe(struct plan *plan, const char *host_reason)
{
	g_autoptr(GPtrArray) modules = sorted_modules(plan, compare_modules);
	g_autoptr(GString) omissions = g_string_new(NULL);
	GString *text = g_string_new(NULL);
	const char *reason = reason_against_stubs(plan) ?: host_reason;
	unsigned counts[WAY_COUNT] = { 0 };

	POINTERS_FOREACH (struct module, module, modules) {
		g_autofree char *path = text_printable(module->binary->path);

		if (module->plan->probes->len)
			g_string_append_printf(text, "Probes in %s:\n", path);
		describe_probes(text, module, !reason, counts);
		/*
		 * A whole-program plan never comes across the functions that lack frame
		 * information.
		 */
		ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
			if (module->is_program && !plan->grows_from_roots)
				plan_function_at(module, symbol->address);
		}
		if (!module->is_stdlib || plan->options.nest_libcall)
			describe_omissions(omissions, module);
	}
	g_string_append_printf(text, "Not looked into:\n%s", omissions->str);
	if (!plan->options.nest_libcall)
		g_string_append_printf(text, "  the C and C++ libraries: %s\n",
				       skip_reason_text(SKIP_RUNTIME));
	if (plan->options.filter->depth)
		g_string_append_printf(text, "  whatever lies deeper than -D %u\n",
				       plan->options.filter->depth);
	if (plan->full)
		g_string_append_printf(text, "  whatever did not fit in %u probes\n",
				       plan->capacity);
	describe_counts(text, counts, reason);
	return g_string_free(text, FALSE);
}

char *plan_list_events(const struct plan *plan)
{
	g_autoptr(GPtrArray) modules = sorted_modules(plan, compare_paths);
	GString *text = g_string_new(NULL);

	events_list_builtin(text);
	POINTERS_FOREACH (const struct module, module, modules)
		events_list(text, module->binary, module->symtab);
	return g_string_free(text, FALSE);
}
