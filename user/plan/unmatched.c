#include "user/plan/unmatched.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/plan/inlined_roots.h"

#define MAX_SUGGESTIONS 3
#define MAX_NAME_LENGTH 100

struct suggestion {
	uint64_t distance;
	char *name;
};

/* Insertions, deletions, changes and swaps of neighbours. Both names are short. */
static unsigned edit_distance(const char *a, const char *b)
{
	unsigned rows[3][MAX_NAME_LENGTH + 1] = { 0 };
	size_t a_length = strlen(a), b_length = strlen(b);

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3],
			 *further = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = MIN(MIN(row[j - 1], above[j]) + 1,
				     above[j - 1] + (g_ascii_tolower(a[i - 1]) !=
						     g_ascii_tolower(b[j - 1])));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], further[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

static void consider(GArray *best, const char *wanted, const char *symbol, const char *module)
{
	g_autofree char *name = demangle(symbol, DEMANGLE_SIMPLE);
	size_t length = strlen(wanted), tolerance = 1 + length / 5;
	const char *unqualified = g_strrstr(name, "::");
	struct suggestion suggestion = { G_MAXUINT, NULL };

	if (strlen(name) > MAX_NAME_LENGTH || length > MAX_NAME_LENGTH)
		return;
	if (strlen(name) <= length + tolerance)
		suggestion.distance = 2 * edit_distance(wanted, name);
	if (unqualified && strlen(unqualified + 2) <= length + tolerance)
		suggestion.distance =
			MIN(suggestion.distance, 2 * edit_distance(wanted, unqualified + 2) + 1);
	if (suggestion.distance > 2 * tolerance + 1) {
		if (!strstr(name, wanted))
			return;
		suggestion.distance = 2 * tolerance + 1 + strlen(name) - length;
	}
	suggestion.name = g_strjoin("@", name, module, NULL);
	g_array_append_val(best, suggestion);
}

static char *near_names(struct plan *plan, const char *wanted)
{
	g_autoptr(GArray) best = ARRAY_NEW(struct suggestion);
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);

	POINTERS_FOREACH (struct module, module, plan->modules) {
		bool needs_naming =
			!module->is_program && (selector_actions(plan->selector) & ACTION_PATCH);

		if (module->is_stdlib &&
		    !selector_names_module(plan->selector, module->binary->path))
			continue;
		ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab))
			consider(best, wanted, symbol->name,
				 needs_naming ? module->binary->name : NULL);
		ARRAY_FOREACH (const struct import, import, imports_all(module_imports(module))) {
			if (module->is_program)
				consider(best, wanted, import->name, NULL);
		}
	}
	g_array_sort(best, compare_leading_key);
	ARRAY_FOREACH (const struct suggestion, suggestion, best) {
		if (names->len < MAX_SUGGESTIONS &&
		    !g_ptr_array_find_with_equal_func(names, suggestion->name, g_str_equal, NULL))
			g_ptr_array_add(names, suggestion->name);
	}
	char *text = names->len ? g_strjoinv(", ", (char **)names->pdata) : NULL;

	ARRAY_FOREACH (const struct suggestion, suggestion, best)
		g_free(suggestion->name);
	return text;
}

static bool is_loaded(const struct plan *plan, const char *prefix)
{
	POINTERS_FOREACH (const struct module, module, plan->modules) {
		if (g_str_has_prefix(module->binary->name, prefix))
			return true;
	}
	return g_ascii_strcasecmp(prefix, "plt") == 0;
}

static const char *runtime_advice(const struct plan *plan)
{
	POINTERS_FOREACH (const struct module, module, plan->modules) {
		if (module->runtime->pattern_advice)
			return module->runtime->pattern_advice;
	}
	return "";
}

struct error *plan_check_patterns(struct plan *plan, enum match_deadline deadline)
{
	const struct pattern_status *pattern;

	for (size_t i = 0; (pattern = selector_pattern(plan->selector, i)); i++) {
		bool unloaded = pattern->module && !is_loaded(plan, pattern->module);

		if (pattern->matched || pattern->letter == 'L' ||
		    (unloaded && deadline == MATCH_IF_LOADED))
			continue;
		if (looks_like_span(pattern->name))
			return error_hint(
				error_new(
					"-%c %s matches no function, and no span that is recorded",
					pattern->letter, pattern->text),
				"choose a span with -E, and give it a trigger with -T; --list-event shows those of a program");
		struct error *err = error_new("-%c %s matches no function%s", pattern->letter,
					      pattern->text, pattern->remark);
		g_autofree char *names = unloaded ? NULL : near_names(plan, pattern->name);

		if (unloaded)
			return error_hint(err, "no loaded file has a name that starts with %s",
					  pattern->module);
		g_autofree char *places = inlined_roots_without_symbol(plan, pattern->name);

		if (places)
			return error_hint(
				err,
				"the compiler inlined it, %s; mark it noinline, choose its callers, or sample it with -g",
				places);
		if (names)
			return error_hint(err, "did you mean %s?%s", names, runtime_advice(plan));
		return error_hint(
			err,
			"check the name with nm -C, give the symbols of a stripped file with --with-syms, or write NAME@FILE for a library or program that is loaded later%s",
			runtime_advice(plan));
	}
	return NULL;
}

bool plan_has_unmatched(const struct plan *plan)
{
	const struct pattern_status *pattern;

	for (size_t i = 0; (pattern = selector_pattern(plan->selector, i)); i++) {
		if (!pattern->matched)
			return true;
	}
	return false;
}
