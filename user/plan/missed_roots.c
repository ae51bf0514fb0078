#include "user/plan/missed_roots.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/binary/debug/inlined.h"
#include "user/plan/describe.h"

#define MAX_NAMES 5

static bool is_root(const struct function *function)
{
	return (actions_of(function) & ACTION_FILTER) && !function->import &&
	       !function->selection->original &&
	       function->address != function->module->binary->entry;
}

static void find_inlined(struct module *module, GPtrArray *found)
{
	g_autoptr(GHashTable) roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	POINTERS_FOREACH (const struct function, function, module->plan->functions) {
		/* DWARF knows a clone such as NAME.isra.0 by its plain name. */
		const char *name = function->selection->name;
		size_t length = strcspn(name, module->runtime->has_dotted_names ? "" : ".");

		if (is_root(function) && function->address != module->main)
			g_hash_table_insert(roots, g_strndup(name, length), KEY(function->address));
	}
	if (module->is_stdlib || !g_hash_table_size(roots))
		return;
	g_autoptr(GHashTable) counts =
		inlined_copies_count(module->binary, module->debug_file, roots);
	g_autoptr(GList) names = g_hash_table_get_keys(counts);

	for (const GList *item = names; item; item = item->next) {
		g_autofree char *name = function_display_name(plan_function_at(
			module, (uintptr_t)g_hash_table_lookup(roots, item->data)));
		unsigned count = (uintptr_t)g_hash_table_lookup(counts, item->data);

		g_ptr_array_add(found, g_strdup_printf("%s (in %u place%s)", name, count,
						       count == 1 ? "" : "s"));
	}
}

/* An IFUNC's imports stand in for its versions, and Thumb code has a note of its own. */
static void find_unprobed(struct module *module, GPtrArray *found)
{
	POINTERS_FOREACH (const struct function, function, module->plan->functions) {
		if (is_root(function) && !function->plan->has_entry_probe &&
		    !function->plan->has_all_callers && !function->plan->traced &&
		    !function->is_version && skip_reason_of(function) != SKIP_THUMB &&
		    !module->binary->refuses_probes)
			g_ptr_array_add(found, function_display_name(function));
	}
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

static void describe(struct plan *plan, void (*find)(struct module *, GPtrArray *),
		     const char *reason, GPtrArray *sentences)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	POINTERS_FOREACH (struct module, module, plan->modules)
		find(module, names);
	if (!names->len)
		return;
	GString *text = g_string_new(reason);

	g_ptr_array_sort(names, compare_names);
	for (unsigned i = 0; i < MIN(names->len, MAX_NAMES); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : ": ", (char *)names->pdata[i]);
	if (names->len > MAX_NAMES)
		g_string_append_printf(text, " and %u more", names->len - MAX_NAMES);
	g_ptr_array_add(sentences, g_string_free(text, FALSE));
}

GPtrArray *plan_describe_missed_roots(struct plan *plan)
{
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);

	describe(
		plan, find_inlined,
		"calls are missing where the compiler inlined an -F function; mark it noinline, or choose its callers",
		sentences);
	describe(
		plan, find_unprobed,
		"calls may be missing where an -F function's entry takes no probe; choose its callers",
		sentences);
	if (plan->options.filter->no_libcall && plan->unprobed_overrides)
		g_ptr_array_add(
			sentences,
			g_strdup(
				"calls from the C or C++ library back into the program may be missing; without --no-libcall, the library calls that may hide them are marked"));
	return sentences;
}
