#include "user/plan/missed_roots.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/plan/describe.h"

#define MAX_NAMES 5

bool function_is_root(const struct function *function)
{
	return (actions_of(function) & ACTION_FILTER) && !function->import &&
	       !function->selection->original &&
	       function->address != function->module->binary->entry;
}

/* An IFUNC's imports stand in for its versions, and Thumb code has a note of its own. */
static void find_unprobed(struct module *module, GPtrArray *found)
{
	POINTERS_FOREACH (const struct function, function, module->plan->functions) {
		if (function_is_root(function) && !function->plan->has_entry_probe &&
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

char *missed_roots_sentence(const char *reason, GPtrArray *names)
{
	if (!names->len)
		return NULL;
	GString *text = g_string_new(reason);

	g_ptr_array_sort(names, compare_names);
	for (unsigned i = 0; i < MIN(names->len, MAX_NAMES); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : ": ", (char *)names->pdata[i]);
	if (names->len > MAX_NAMES)
		g_string_append_printf(text, " and %u more", names->len - MAX_NAMES);
	return g_string_free(text, FALSE);
}

GPtrArray *plan_describe_missed_roots(struct plan *plan)
{
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	POINTERS_FOREACH (struct module, module, plan->modules)
		find_unprobed(module, names);
	char *unprobed = missed_roots_sentence(
		"calls may be missing where an -F function's entry takes no probe; choose its callers",
		names);

	if (unprobed)
		g_ptr_array_add(sentences, unprobed);
	if (plan->options.filter->no_libcall && plan->unprobed_overrides)
		g_ptr_array_add(
			sentences,
			g_strdup(
				"calls from the C or C++ library back into the program may be missing; without --no-libcall, the library calls that may hide them are marked"));
	return sentences;
}
