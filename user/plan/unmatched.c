#include "user/plan/unmatched.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/filter/js_call_name.h"
#include "user/plan/inlined_roots.h"
#include "user/plan/js/js_probes.h"
#include "user/plan/model/selection.h"

#define MAX_SUGGESTIONS 3
#define MAX_NAME_LENGTH 100
/* If one of these matches nothing, the recording still has all that was asked for. */
#define LEAVING_OUT_LETTERS "NHU"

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

/* Returns NULL if there are none. Frees the names of the suggestions. */
static char *list_nearest(GArray *best)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);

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

static char *near_names(struct plan *plan, const char *wanted)
{
	g_autoptr(GArray) best = ARRAY_NEW(struct suggestion);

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
	return list_nearest(best);
}

static bool is_loaded(const struct plan *plan, const char *prefix)
{
	POINTERS_FOREACH (const struct module, module, plan->modules) {
		if (g_str_has_prefix(module->binary->name, prefix))
			return true;
	}
	return g_ascii_strcasecmp(prefix, "plt") == 0 || g_str_equal(prefix, "kernel");
}

static const char *runtime_advice(const struct plan *plan)
{
	POINTERS_FOREACH (const struct module, module, plan->modules) {
		if (module->runtime->pattern_advice)
			return module->runtime->pattern_advice;
	}
	return "";
}

static struct error *explain_unmatched(struct plan *plan, const struct pattern_status *pattern,
				       bool unloaded)
{
	if (looks_like_span(pattern->name))
		return error_hint(
			error_new("-%c %s matches no function, and no span that is recorded",
				  pattern->letter, pattern->text),
			"choose a span with -E, and give it a trigger with -T; --list-event shows those of a program");
	struct error *err = error_new("-%c %s matches no function%s", pattern->letter,
				      pattern->text, pattern->remark);

	if (g_strcmp0(pattern->module, "kernel") == 0)
		return error_hint(
			err, plan->kernel ? "name page_fault, or a system call such as sys_openat"
					  : "give -k to trace system calls");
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

struct error *plan_check_patterns(struct plan *plan, enum match_deadline deadline)
{
	const struct pattern_status *pattern;

	for (size_t i = 0; (pattern = selector_pattern(plan->selector, i)); i++) {
		bool unloaded = pattern->module && !is_loaded(plan, pattern->module);

		if (pattern->matched || pattern->letter == 'L' || pattern->wants_js ||
		    (unloaded && deadline == MATCH_IF_LOADED))
			continue;
		if (!strchr(LEAVING_OUT_LETTERS, pattern->letter))
			return explain_unmatched(plan, pattern, unloaded);
		/* The patterns are checked again at the end, when the user has been told. */
		if (!g_hash_table_add(plan->warned_patterns, (void *)pattern))
			continue;
		AUTO(error) struct error *err = explain_unmatched(plan, pattern, unloaded);

		notice("%s", error_text(err));
	}
	return NULL;
}

bool plan_has_unmatched(const struct plan *plan)
{
	const struct pattern_status *pattern;

	for (size_t i = 0; (pattern = selector_pattern(plan->selector, i)); i++) {
		if (!pattern->matched && !pattern->wants_js)
			return true;
	}
	return false;
}

static char *near_js_names(const struct plan *plan, const char *wanted)
{
	g_autoptr(GArray) best = ARRAY_NEW(struct suggestion);

	POINTERS_FOREACH (const struct function, function, plan->js->module->plan->functions) {
		struct js_call_name name = { function->name, function->selection->script, 0 };
		g_autofree char *own = js_call_name_plain(&name);
		g_autofree char *printable = text_printable(own);

		consider(best, wanted, printable, NULL);
	}
	return list_nearest(best);
}

GPtrArray *plan_describe_uncalled(const struct plan *plan)
{
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
	const struct module *engine = plan_js_engine(plan);
	const struct pattern_status *pattern;

	for (size_t i = 0; engine && (pattern = selector_pattern(plan->selector, i)); i++) {
		if (pattern->matched || !pattern->wants_js)
			continue;
		bool is_name = pattern->letter != 'L';
		g_autofree char *names = is_name ? near_js_names(plan, pattern->name) : NULL;
		GString *text = g_string_new(NULL);

		g_string_printf(text, "-%c %s matches no JavaScript function that was called",
				pattern->letter, pattern->text);
		if (names)
			g_string_append_printf(text, "; did you mean %s?", names);
		else if (is_name)
			g_string_append_printf(text, "; for a native one, write %s@%s",
					       pattern->name, engine->binary->name);
		g_ptr_array_add(sentences, g_string_free(text, FALSE));
	}
	return sentences;
}
