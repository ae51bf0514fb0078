#include "user/filter/selector.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/filter/name_pattern.h"
#include "user/filter/trigger.h"

#define IMPORTS_MODULE "plt"

struct pattern {
	struct pattern_status status;
	struct name_pattern *name;
	struct rule rule;
};

struct selector {
	GPtrArray *patterns;
	GStringChunk *strings;
	enum demangle_mode demangle;
	unsigned actions;
};

static void pattern_free(void *pointer)
{
	struct pattern *pattern = pointer;

	name_pattern_free(pattern->name);
	g_free(pattern);
}

static unsigned implied_action(char letter)
{
	switch (letter) {
	case 'F':
		return ACTION_FILTER;
	case 'N':
		return ACTION_NOTRACE;
	case 'C':
		return ACTION_CALLER;
	case 'H':
		return ACTION_HIDE;
	case 'P':
		return ACTION_PATCH;
	case 'U':
		return ACTION_UNPATCH;
	case 'L':
		return ACTION_LOCATION;
	default:
		return 0;
	}
}

static void add_value_word(struct selector *selector, struct pattern *pattern, const char *word)
{
	g_autofree char *values = pattern->status.values
					  ? g_strconcat(pattern->status.values, ",", word, NULL)
					  : g_strdup(word);

	pattern->status.values = g_string_chunk_insert(selector->strings, values);
}

static struct error *parse_suffix(struct selector *selector, struct pattern *pattern,
				  const char *suffix)
{
	g_auto(GStrv) words = g_strsplit_set(suffix, ",@", -1);

	for (char **word = words; *word; word++) {
		bool is_action;

		if (!*g_strstrip(*word))
			continue;
		if (trigger_names_values(*word)) {
			add_value_word(selector, pattern, *word);
			continue;
		}
		TRY(trigger_parse(*word, &pattern->rule, &is_action));
		if (is_action)
			continue;
		if (pattern->status.module)
			return error_hint(error_new("neither '%s' nor '%s' is an action",
						    pattern->status.module, *word),
					  "name at most one module after the @");
		pattern->status.module = g_string_chunk_insert(selector->strings, *word);
	}
	/* Beside snapshot, time= is its threshold and no filter. */
	if (pattern->rule.actions & ACTION_SNAPSHOT) {
		pattern->rule.snapshot_ns = pattern->rule.min_time_ns;
		pattern->rule.min_time_ns = 0;
		pattern->rule.actions &= ~ACTION_TIME;
	}
	return NULL;
}

static struct error *add_pattern(struct selector *selector, enum match_type match, char letter,
				 const char *text)
{
	struct pattern *pattern = g_new0(struct pattern, 1);
	const char *at = strchrnul(text, '@');
	char *name = g_strchomp(g_string_chunk_insert_len(selector->strings, text, at - text));

	g_ptr_array_add(selector->patterns, pattern);
	pattern->status.letter = letter;
	pattern->status.text = g_string_chunk_insert(selector->strings, text);
	pattern->status.name = name;
	pattern->rule.actions = implied_action(letter);
	if (!*name)
		return error_hint(error_new("the pattern is empty"),
				  "give a name, or . for every function");
	TRY(parse_suffix(selector, pattern, at));
	if (letter == 'A' || letter == 'R') {
		if (pattern->rule.actions)
			return error_hint(error_new("an action is no value"), "give it with -T");
		if (!pattern->status.values)
			add_value_word(selector, pattern, "auto-args");
	}
	if (!pattern->rule.actions && !pattern->status.values)
		return error_hint(error_new("there is no known action"),
				  "write NAME@ACTION, such as %s@depth=2", name);
	if (letter == 'L' && (pattern->status.module || pattern->status.values ||
			      (pattern->rule.actions & ~(ACTION_LOCATION | ACTION_HIDE))))
		return error_hint(error_new("a location takes no action but hide"),
				  "write %s or %s@hide", name, name);
	pattern->status.actions = pattern->rule.actions;
	selector->actions |= pattern->rule.actions;
	return name_pattern_new(name, match, &pattern->name);
}

static struct error *add_spec(struct selector *selector, enum match_type match,
			      const struct filter_spec *spec)
{
	g_auto(GStrv) texts = g_strsplit(*spec->text ? spec->text : " ", ";", -1);

	for (char **text = texts; *text; text++) {
		if (!*g_strstrip(*text) && text != texts)
			continue;
		struct error *err = add_pattern(selector, match, spec->letter, *text);

		if (err)
			return error_wrap(err, "-%c '%s'", spec->letter, *text);
	}
	return NULL;
}

struct error *selector_new(const struct filter_options *options, struct selector **out)
{
	AUTO(selector) struct selector *selector = g_new0(struct selector, 1);

	selector->patterns = g_ptr_array_new_with_free_func(pattern_free);
	selector->strings = g_string_chunk_new(256);
	selector->demangle = options->demangle;
	if (options->specs) {
		ARRAY_FOREACH (const struct filter_spec, spec, options->specs)
			TRY(add_spec(selector, options->match, spec));
	}
	*out = TAKE(selector);
	return NULL;
}

void selector_free(struct selector *selector)
{
	if (!selector)
		return;
	g_ptr_array_unref(selector->patterns);
	g_string_chunk_free(selector->strings);
	g_free(selector);
}

unsigned selector_actions(const struct selector *selector)
{
	return selector->actions;
}

static bool names_file(const struct pattern *pattern, const char *path)
{
	const char *module = pattern->status.module;

	if (!module || !path)
		return false;
	const char *slash = strrchr(path, '/');

	return g_str_has_prefix(slash && !strchr(module, '/') ? slash + 1 : path, module);
}

static bool covers_module(const struct pattern *pattern, const struct candidate *candidate)
{
	if (!pattern->status.module)
		return !candidate->only_if_named;
	if (g_ascii_strcasecmp(pattern->status.module, IMPORTS_MODULE) == 0)
		return candidate->is_import;
	return names_file(pattern, candidate->module);
}

/* `*demangled` is made when first needed. */
static bool matches_symbol(const struct selector *selector, const struct pattern *pattern,
			   const char *symbol, char **demangled)
{
	if (g_str_equal(pattern->status.name, symbol))
		return true;
	/* Every mangling scheme starts with an underscore. */
	if (*symbol != '_' || selector->demangle == DEMANGLE_NONE)
		return name_pattern_matches(pattern->name, symbol);
	if (!name_pattern_may_match_mangled(pattern->name, symbol))
		return false;
	if (!*demangled)
		*demangled = demangle(symbol, selector->demangle);
	return name_pattern_matches(pattern->name, *demangled);
}

void selector_match(struct selector *selector, const struct candidate *candidate, struct rule *rule)
{
	g_autofree char *demangled = NULL;
	bool was_excluded = rule->actions & ACTION_NOTRACE;

	POINTERS_FOREACH (struct pattern, pattern, selector->patterns) {
		if (pattern->status.letter == 'L' || !covers_module(pattern, candidate) ||
		    !matches_symbol(selector, pattern, candidate->symbol, &demangled))
			continue;
		pattern->status.matched = true;
		rule_merge(rule, &pattern->rule);
	}
	/* An alias of an excluded function is the same code. */
	if (was_excluded)
		rule_merge(rule, &(struct rule){ .actions = ACTION_NOTRACE });
}

void selector_match_values(struct selector *selector, const struct candidate *candidate,
			   GPtrArray *patterns)
{
	g_autofree char *demangled = NULL;

	POINTERS_FOREACH (struct pattern, pattern, selector->patterns) {
		if (!pattern->status.values || !covers_module(pattern, candidate) ||
		    !matches_symbol(selector, pattern, candidate->symbol, &demangled))
			continue;
		pattern->status.matched = true;
		g_ptr_array_add(patterns, &pattern->status);
	}
}

void selector_match_location(struct selector *selector, const char *source_file, struct rule *rule)
{
	bool any_wanted = false, wanted = false, hidden = false;

	POINTERS_FOREACH (struct pattern, pattern, selector->patterns) {
		if (pattern->status.letter != 'L')
			continue;
		bool hides = pattern->rule.actions & ACTION_HIDE;
		bool matches = source_file && name_pattern_matches_path(pattern->name, source_file);

		pattern->status.matched |= matches;
		any_wanted |= !hides;
		wanted |= matches && !hides;
		hidden |= matches && hides;
	}
	if (hidden || (any_wanted && !wanted))
		rule->actions |= ACTION_HIDE;
}

bool selector_names_module(const struct selector *selector, const char *module)
{
	POINTERS_FOREACH (const struct pattern, pattern, selector->patterns) {
		if (names_file(pattern, module))
			return true;
	}
	return false;
}

const struct pattern_status *selector_pattern(const struct selector *selector, size_t index)
{
	if (index >= selector->patterns->len)
		return NULL;
	const struct pattern *pattern = selector->patterns->pdata[index];

	return &pattern->status;
}
