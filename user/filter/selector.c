#include "user/filter/selector.h"

#include <string.h>

#include "schema/trace_format.h"
#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/filter/function_pattern.h"
#include "user/filter/name_pattern.h"
#include "user/filter/separators.h"

#define IMPORTS_MODULE "plt"
#define SPAN_ACTIONS (ACTION_TIME | ACTION_SNAPSHOT | ACTION_TRACE)

struct pattern {
	struct pattern_status status;
	struct name_pattern *location;	   /* for -L */
	struct function_pattern *function; /* for the others */
	struct function_pattern *attached; /* NAME@MODULE as one name, as in a C++ module */
	struct function_pattern *placed;   /* the NAME of NAME [PLACE] */
	const char *place;
	struct rule rule;
	bool is_for_spans;
};

struct selector {
	GPtrArray *patterns;
	GStringChunk *strings;
	enum demangle_mode demangle;
	enum match_type match;
	unsigned actions;
};

static void pattern_free(void *pointer)
{
	struct pattern *pattern = pointer;

	name_pattern_free(pattern->location);
	function_pattern_free(pattern->function);
	function_pattern_free(pattern->attached);
	function_pattern_free(pattern->placed);
	g_free(pattern);
}

/* -T, -A and -R imply none. */
static const unsigned implied_actions[UINT8_MAX + 1] = {
	['F'] = ACTION_FILTER, ['N'] = ACTION_NOTRACE, ['C'] = ACTION_CALLER,	['H'] = ACTION_HIDE,
	['P'] = ACTION_PATCH,  ['U'] = ACTION_UNPATCH, ['L'] = ACTION_LOCATION,
};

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
	/* With the snapshot action, time= is the snapshot's threshold and not a filter. */
	if (pattern->rule.actions & ACTION_SNAPSHOT) {
		pattern->rule.snapshot_ns = pattern->rule.min_time_ns;
		pattern->rule.min_time_ns = 0;
		pattern->rule.actions &= ~ACTION_TIME;
	}
	return NULL;
}

static struct error *compile(struct selector *selector, struct pattern *pattern, bool is_name)
{
	struct pattern_status *status = &pattern->status;

	if (status->letter == 'L')
		return name_pattern_new(status->name, selector->match, &pattern->location);
	if (is_name)
		pattern->function = function_pattern_new_name(status->name);
	else
		TRY(function_pattern_new(status->name, selector->match, &pattern->function));
	status->remark = function_pattern_remark(pattern->function);
	status->is_name = function_pattern_is_name(pattern->function);
	pattern->place = is_name ? NULL : place_find(status->name);
	if (pattern->place) {
		g_autofree char *name = g_strndup(status->name, pattern->place - status->name);

		pattern->placed = function_pattern_new_name(name);
	}
	if (status->module && status->is_name) {
		g_autofree char *both = g_strconcat(status->name, "@", status->module, NULL);

		pattern->attached = function_pattern_new_name(both);
	}
	return NULL;
}

static struct error *add_pattern(struct selector *selector, char letter, const char *text,
				 GHashTable *names)
{
	struct pattern *pattern = g_new0(struct pattern, 1);
	const char *at = letter == 'L' ? location_end(text) : name_end(text, "@", names);
	char *name = g_strchomp(g_string_chunk_insert_len(selector->strings, text, at - text));

	g_ptr_array_add(selector->patterns, pattern);
	pattern->status.letter = letter;
	pattern->status.text = g_string_chunk_insert(selector->strings, text);
	pattern->status.name = name;
	pattern->status.remark = "";
	pattern->is_for_spans = letter == 'T' && looks_like_span(name);
	pattern->rule.actions = implied_actions[(uint8_t)letter];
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
	if (pattern->is_for_spans && (pattern->status.module || pattern->status.values ||
				      (pattern->rule.actions & ~SPAN_ACTIONS)))
		return error_hint(error_new("a span takes no action but time=, snapshot and trace"),
				  "write %s@time=20ms, or %s@time=20ms,snapshot", name, name);
	pattern->status.actions = pattern->rule.actions;
	selector->actions |= pattern->rule.actions;
	return compile(selector, pattern,
		       pattern->is_for_spans || (names && g_hash_table_contains(names, name)));
}

static struct error *add_spec(struct selector *selector, const struct filter_spec *spec,
			      GHashTable *names)
{
	g_auto(GStrv) texts = split_patterns(spec->text, names);

	for (char **text = texts; *text; text++) {
		if (!*g_strstrip(*text) && text != texts)
			continue;
		struct error *err = add_pattern(selector, spec->letter, *text, names);

		if (err)
			return error_wrap(err, "-%c '%s'", spec->letter, *text);
	}
	return NULL;
}

struct error *selector_new(const struct filter_options *options, struct selector **out)
{
	return selector_new_for_names(options, NULL, out);
}

struct error *selector_new_for_names(const struct filter_options *options, GHashTable *names,
				     struct selector **out)
{
	AUTO(selector) struct selector *selector = g_new0(struct selector, 1);

	selector->patterns = g_ptr_array_new_with_free_func(pattern_free);
	selector->strings = g_string_chunk_new(256);
	selector->demangle = options->demangle;
	selector->match = options->match;
	if (options->specs) {
		ARRAY_FOREACH (const struct filter_spec, spec, options->specs)
			TRY(add_spec(selector, spec, names));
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

void selector_prefer_js(struct selector *selector)
{
	POINTERS_FOREACH (struct pattern, pattern, selector->patterns)
		pattern->status.wants_js = !pattern->status.module && !pattern->is_for_spans;
}

unsigned selector_actions(const struct selector *selector)
{
	return selector->actions;
}

static bool names_file(const struct pattern *pattern, const char *path)
{
	const char *module = pattern->status.module;

	if (module && g_str_equal(module, "kernel") && path &&
	    g_str_equal(path_base_name(path), KERNEL_MODULE))
		return true;
	return module && path &&
	       g_str_has_prefix(strchr(module, '/') ? path : path_base_name(path), module);
}

static bool covers_module(const struct pattern *pattern, const struct candidate *candidate)
{
	if (pattern->status.wants_js)
		return candidate->is_js;
	if (!pattern->status.module)
		return !candidate->only_if_named;
	if (g_ascii_strcasecmp(pattern->status.module, IMPORTS_MODULE) == 0)
		return candidate->is_import;
	return names_file(pattern, candidate->module);
}

void selector_learn(struct selector *selector, const struct candidate *candidate)
{
	WITH_SPELLINGS struct function_name name = { .symbol = candidate->symbol,
						     .mode = selector->demangle };

	POINTERS_FOREACH (struct pattern, pattern, selector->patterns) {
		if (!pattern->function || !covers_module(pattern, candidate))
			continue;
		function_pattern_learn(pattern->function, &name);
		pattern->status.is_name = function_pattern_is_name(pattern->function);
	}
}

static bool matches(struct pattern *pattern, const struct candidate *candidate,
		    struct function_name *name, const struct place *place)
{
	bool found = pattern->function && covers_module(pattern, candidate) &&
		     function_pattern_matches(pattern->function, name);

	if (!found && pattern->attached && !candidate->only_if_named &&
	    looks_mangled(candidate->symbol))
		found = function_pattern_matches(pattern->attached, name);
	if (!found && pattern->placed && covers_module(pattern, candidate))
		found = function_pattern_matches(pattern->placed, name) &&
			(!place || place_matches(pattern->place, place));
	pattern->status.matched |= found;
	return found;
}

void selector_match(struct selector *selector, const struct candidate *candidate, struct rule *rule)
{
	selector_match_at(selector, candidate, NULL, NULL, rule);
}

void selector_match_at(struct selector *selector, const struct candidate *candidate,
		       const char *label, const struct place *place, struct rule *rule)
{
	WITH_SPELLINGS struct function_name name = { .symbol = candidate->symbol,
						     .label = label,
						     .mode = selector->demangle };
	bool was_excluded = rule->actions & ACTION_NOTRACE;

	POINTERS_FOREACH (struct pattern, pattern, selector->patterns) {
		if (matches(pattern, candidate, &name, place))
			rule_merge(rule, &pattern->rule);
	}
	/* An alias of an excluded function is the same code. */
	if (was_excluded)
		rule_merge(rule, &(struct rule){ .actions = ACTION_NOTRACE });
}

void selector_match_span(struct selector *selector, const char *name, const char *title,
			 struct rule *rule)
{
	POINTERS_FOREACH (const struct pattern, pattern, selector->patterns) {
		if (pattern->is_for_spans && span_answers_to(name, title, pattern->status.name))
			rule_merge(rule, &pattern->rule);
	}
}

void selector_expect_span(struct selector *selector, const char *name)
{
	POINTERS_FOREACH (struct pattern, pattern, selector->patterns)
		pattern->status.matched |=
			pattern->is_for_spans && span_may_answer_to(name, pattern->status.name);
}

void selector_match_values(struct selector *selector, const struct candidate *candidate,
			   GPtrArray *patterns)
{
	WITH_SPELLINGS struct function_name name = { .symbol = candidate->symbol,
						     .mode = selector->demangle };

	POINTERS_FOREACH (struct pattern, pattern, selector->patterns) {
		if (pattern->status.values && matches(pattern, candidate, &name, NULL))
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
		bool found =
			source_file && name_pattern_matches_path(pattern->location, source_file);

		pattern->status.matched |= found;
		any_wanted |= !hides;
		wanted |= found && !hides;
		hidden |= found && hides;
	}
	if (hidden || (any_wanted && !wanted))
		rule->actions |= ACTION_HIDE;
}

bool selector_needs_source_lines(const struct selector *selector)
{
	POINTERS_FOREACH (const struct pattern, pattern, selector->patterns) {
		if (pattern->place && place_is_in_source(pattern->place))
			return true;
	}
	return false;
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
