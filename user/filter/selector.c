#include "user/filter/selector.h"

#include <string.h>

#include "schema/trace_format.h"
#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/base/warnings.h"
#include "user/filter/function_pattern.h"
#include "user/filter/name_pattern.h"
#include "user/filter/separators.h"

#define IMPORTS_MODULE "plt"
#define MAX_CONDITIONAL_PATTERNS 16
#define SPAN_ACTIONS (ACTION_TIME | ACTION_SNAPSHOT | ACTION_TRACE)

struct pattern {
	struct pattern_status status;
	struct name_pattern *location;	   /* for -L */
	struct function_pattern *function; /* for the others */
	struct function_pattern *attached; /* NAME@MODULE as one name, as in a C++ module */
	struct function_pattern *placed;   /* the NAME of NAME [PLACE] */
	const char *place;
	struct rule rule;
	GArray *conditions;   /* struct condition, all of which must hold; or NULL */
	const char *clearing; /* what follows its word clear, or NULL */
	bool is_for_spans;
	bool has_guessed;
};

struct selector {
	GPtrArray *patterns;
	GStringChunk *strings;
	enum demangle_mode demangle;
	enum match_type match;
	unsigned actions;
	unsigned conditional_count;
	struct pattern *conditional[MAX_CONDITIONAL_PATTERNS]; /* by their bits in a rule */
};

static void pattern_free(void *pointer)
{
	struct pattern *pattern = pointer;

	name_pattern_free(pattern->location);
	function_pattern_free(pattern->function);
	function_pattern_free(pattern->attached);
	function_pattern_free(pattern->placed);
	g_clear_pointer(&pattern->conditions, g_array_unref);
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

static struct error *add_condition(struct pattern *pattern, const char *word)
{
	struct condition condition;

	TRY(condition_parse(word, &condition));
	if (!pattern->conditions)
		pattern->conditions = ARRAY_NEW(struct condition);
	g_array_append_val(pattern->conditions, condition);
	pattern->status.tested_arguments |= 1U << (condition.argument - 1);
	pattern->rule.actions |= ACTION_CONDITION;
	return NULL;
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
		if (names_condition(*word)) {
			TRY(add_condition(pattern, *word));
			continue;
		}
		if (trigger_names_clearing(*word)) {
			pattern->clearing =
				g_string_chunk_insert(selector->strings, *word + strlen("clear"));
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

/* Sets `*values` if the words that ask for values are taken back too. */
static struct error *cleared_actions(const struct pattern *pattern, unsigned *actions, bool *values)
{
	unsigned implied = implied_actions[(uint8_t)pattern->status.letter];
	g_auto(GStrv) names = g_strsplit_set(pattern->clearing, "=+", -1);

	*values = !*pattern->clearing && !implied;
	*actions = *pattern->clearing ? 0 : implied ?: ~0U;
	for (char **name = names + !!*names; *name; name++) {
		bool is_value = g_strv_contains(
			(const char *const[]){ "arg", "fparg", "retval", NULL }, *name);

		if (!is_value && !trigger_cleared_by(*name))
			return error_hint(error_new("'%s' is not a known action", *name),
					  "write clear, or for example clear=depth+time");
		*values |= is_value;
		*actions |= trigger_cleared_by(*name);
	}
	return NULL;
}

/* Takes actions back from the earlier patterns of the same name, and drops those left empty. */
static struct error *clear_earlier(struct selector *selector, struct pattern *pattern)
{
	unsigned actions;
	bool values, found = false;

	TRY(cleared_actions(pattern, &actions, &values));
	for (unsigned i = selector->patterns->len - 1; i-- > 0;) {
		struct pattern *earlier = selector->patterns->pdata[i];
		unsigned *left = &earlier->rule.actions;

		if (!g_str_equal(earlier->status.name, pattern->status.name) ||
		    g_strcmp0(earlier->status.module, pattern->status.module) != 0)
			continue;
		found = true;
		*left &= ~actions;
		if (!(*left & CONDITIONAL_ACTIONS))
			*left &= ~ACTION_CONDITION;
		if (values)
			earlier->status.values = NULL;
		if (!*left && !earlier->status.values)
			g_ptr_array_remove_index(selector->patterns, i);
	}
	if (!found)
		return error_hint(
			error_new("no earlier option names %s, so there is nothing to clear",
				  pattern->status.name),
			"to change the filters of a running process, end its recording and attach again with -p");
	pattern->rule.actions &= ~implied_actions[(uint8_t)pattern->status.letter];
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
	if (pattern->clearing)
		TRY(clear_earlier(selector, pattern));
	if (pattern->clearing && !pattern->rule.actions && !pattern->status.values) {
		g_ptr_array_remove(selector->patterns, pattern);
		return NULL;
	}
	if (pattern->conditions && !(pattern->rule.actions & CONDITIONAL_ACTIONS))
		return error_hint(
			error_new("there is nothing for the condition to decide"),
			"give it to -F or -N, or to -T with filter, notrace, trace_on, trace_off or finish");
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

/* This waits for the last pattern, which may clear any before it. */
static struct error *sum_up(struct selector *selector)
{
	POINTERS_FOREACH (struct pattern, pattern, selector->patterns) {
		pattern->status.actions = pattern->rule.actions;
		selector->actions |= pattern->rule.actions;
		if (!(pattern->rule.actions & ACTION_CONDITION))
			continue;
		if (selector->conditional_count == MAX_CONDITIONAL_PATTERNS)
			return error_hint(error_new("too many patterns have conditions"),
					  "give at most %d", MAX_CONDITIONAL_PATTERNS);
		pattern->rule.conditions = 1U << selector->conditional_count;
		selector->conditional[selector->conditional_count++] = pattern;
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
	TRY(sum_up(selector));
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

unsigned selector_tested_arguments(const struct selector *selector, const struct rule *rule)
{
	unsigned arguments = 0;

	for (unsigned i = 0; i < selector->conditional_count; i++) {
		if (rule->conditions & 1U << i)
			arguments |= selector->conditional[i]->status.tested_arguments;
	}
	return arguments;
}

static void test_pattern(struct pattern *pattern, const struct tested_arguments *arguments,
			 struct condition_result *result)
{
	bool holds = true, is_known = true;

	ARRAY_FOREACH (const struct condition, condition, pattern->conditions) {
		bool is_guess = false;

		if (arguments->types[condition->argument - 1].size)
			holds &= condition_holds(condition, arguments, &is_guess);
		else
			is_known = false;
		if (is_guess && !pattern->has_guessed)
			warn_missing(
				"-%c '%s' took an argument of unknown type for a negative int; if it is wider or unsigned, write if:arg%u/i64",
				pattern->status.letter, pattern->status.text, condition->argument);
		pattern->has_guessed |= is_guess;
	}
	result->is_partial |= holds && !is_known;
	result->met |= holds && is_known ? pattern->rule.conditions : 0;
	pattern->status.tested_calls += is_known;
	pattern->status.was_met |= holds && is_known;
}

struct condition_result selector_test(struct selector *selector, const struct rule *rule,
				      const struct tested_arguments *arguments)
{
	struct condition_result result = { 0 };

	for (unsigned i = 0; i < selector->conditional_count; i++) {
		if (rule->conditions & 1U << i)
			test_pattern(selector->conditional[i], arguments, &result);
	}
	return result;
}

struct rule selector_rule_for_call(const struct selector *selector, const struct rule *rule,
				   unsigned met)
{
	/* A later -N, or the planner, may have taken an -F back. */
	unsigned possible = (rule->actions | ACTION_NOTRACE) & CONDITIONAL_ACTIONS;
	unsigned actions = rule->unconditional & possible;
	struct rule decided = *rule;

	for (unsigned i = 0; i < selector->conditional_count; i++) {
		if (met & 1U << i)
			actions = actions_merge(actions,
						selector->conditional[i]->rule.actions & possible);
	}
	decided.actions = (rule->actions & ~CONDITIONAL_ACTIONS) | actions;
	return decided;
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
