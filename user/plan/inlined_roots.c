#include "user/plan/inlined_roots.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/base/warnings.h"
#include "user/binary/debug/inlined.h"
#include "user/code/module_dwarf.h"
#include "user/plan/describe.h"
#include "user/plan/missed_roots.h"

/* Returns an array of struct copy_count, whose symbols are in `strings`. */
static GArray *list_roots(struct module *module, GStringChunk *strings)
{
	GArray *counts = ARRAY_NEW(struct copy_count);

	POINTERS_FOREACH (const struct function, function, module->plan->functions) {
		if (!function_is_root(function) || function->address == module->main)
			continue;
		const char *name = function->selection->name;
		/* DWARF knows a clone such as NAME.isra.0 by its plain name. */
		size_t length = strcspn(name, module->runtime->has_dotted_names ? "" : ".");
		struct copy_count count = { g_string_chunk_insert_len(strings, name, length),
					    .address = function->address };

		g_array_append_val(counts, count);
	}
	return counts;
}

/* Returns why the counts may be too low, for g_free(), or NULL. */
static char *count_copies(struct module *module, GArray *counts)
{
	AUTO(module_dwarf) struct module_dwarf *dwarf = NULL;
	AUTO(error) struct error *err = counts->len ? module_dwarf_new(module, &dwarf) : NULL;
	char *problem = NULL;

	if (!dwarf)
		return err ? g_strdup(error_text(err)) : NULL;
	warnings_divert(&problem);
	bool is_whole = inlined_copies_count(dwarf->units, dwarf->binary, counts);

	warnings_divert(NULL);
	if (problem || is_whole)
		return problem;
	return g_strdup_printf("%s has too much debug information to search it all",
			       module->binary->name);
}

static char *describe_places(unsigned copies, bool is_whole)
{
	return g_strdup_printf("in %s%u place%s", is_whole ? "" : "at least ", copies,
			       copies == 1 ? "" : "s");
}

static void search_module(struct module *module, struct inlined_roots *roots, GPtrArray *names)
{
	g_autoptr(GStringChunk) strings = g_string_chunk_new(1024);
	g_autoptr(GArray) counts = list_roots(module, strings);
	g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	char *problem = count_copies(module, counts);

	if (problem)
		g_ptr_array_add(roots->unsearched, problem);
	ARRAY_FOREACH (const struct copy_count, count, counts) {
		struct inlined_root root = { plan_function_at(module, count->address),
					     count->copies };

		if (!root.copies)
			continue;
		g_autofree char *name = function_display_name(root.function);
		g_autofree char *places = describe_places(root.copies, !problem);

		g_array_append_val(roots->found, root);
		/* Each clone is marked, but the function is listed once. */
		if (g_hash_table_add(listed, g_strdup_printf("%s:%u", count->symbol, count->line)))
			g_ptr_array_add(names, g_strdup_printf("%s (%s)", name, places));
	}
}

struct inlined_roots inlined_roots_find(struct plan *plan)
{
	struct inlined_roots roots = { ARRAY_NEW(struct inlined_root),
				       .unsearched = g_ptr_array_new_with_free_func(g_free) };
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	POINTERS_FOREACH (struct module, module, plan->modules)
		search_module(module, &roots, names);
	roots.summary = missed_roots_sentence(
		"calls are missing where the compiler inlined an -F function; mark it noinline, or choose its callers",
		names);
	return roots;
}

void inlined_roots_clear(struct inlined_roots *roots)
{
	g_array_unref(roots->found);
	g_free(roots->summary);
	g_ptr_array_unref(roots->unsearched);
}

char *inlined_roots_without_symbol(struct plan *plan, const char *name)
{
	g_autofree char *ignored = NULL;
	unsigned copies = 0;
	bool is_whole = true;

	POINTERS_FOREACH (struct module, module, plan->modules) {
		AUTO(module_dwarf) struct module_dwarf *dwarf = NULL;

		if (module->is_program)
			error_free(module_dwarf_new(module, &dwarf));
		warnings_divert(&ignored);
		is_whole &=
			!dwarf || inlined_copies_named(dwarf->units, dwarf->binary, name, &copies);
		warnings_divert(NULL);
	}
	return copies ? describe_places(copies, is_whole) : NULL;
}
