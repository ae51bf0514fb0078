#include "user/trace/read/pattern_check.h"

#include "user/filter/js_call_name.h"
#include "user/trace/decode/tested_arguments.h"
#include "user/trace/read/sample_reader.h"

#define MAX_SUGGESTIONS 3

static bool all_matched(const struct selector *selector)
{
	const struct pattern_status *pattern;

	for (size_t i = 0; (pattern = selector_pattern(selector, i)); i++) {
		if (!pattern->matched)
			return false;
	}
	return true;
}

static struct js_call_name js_name_of(struct symbol_file *file, const struct trace_symbol *symbol)
{
	const struct debug_entry *debug = symbol_file_debug_entry(file, symbol->offset);

	return (struct js_call_name){ symbol->name, debug ? debug->source_file : NULL,
				      debug ? debug->source_line : 0 };
}

static void learn_js_module(struct selector *selector, struct symbol_file *file)
{
	ARRAY_FOREACH (const struct trace_symbol, symbol, symbol_file_symbols(file))
		js_call_name_learn((struct js_call_name[]){ js_name_of(file, symbol) }, selector);
}

static void match_js_module(struct selector *selector, struct symbol_file *file)
{
	ARRAY_FOREACH (const struct trace_symbol, symbol, symbol_file_symbols(file))
		js_call_name_match((struct js_call_name[]){ js_name_of(file, symbol) }, selector,
				   &(struct rule){ 0 });
}

static void learn_module(struct selector *selector, struct symbol_file *file)
{
	if (g_str_equal(file->path, JS_MODULE))
		return learn_js_module(selector, file);
	ARRAY_FOREACH (const struct trace_symbol, symbol, symbol_file_symbols(file))
		selector_learn(selector, &(struct candidate){ .symbol = symbol->name,
							      .module = file->path,
							      .is_import = symbol->type == 'P' });
}

static void match_module(struct selector *selector, struct symbol_file *file)
{
	if (g_str_equal(file->path, JS_MODULE))
		return match_js_module(selector, file);
	ARRAY_FOREACH (const struct trace_symbol, symbol, symbol_file_symbols(file)) {
		struct candidate candidate = { .symbol = symbol->name,
					       .module = file->path,
					       .is_import = symbol->type == 'P' };
		const struct debug_entry *debug =
			selector_actions(selector) & ACTION_LOCATION
				? symbol_file_debug_entry(file, symbol->offset)
				: NULL;
		struct rule rule = { 0 };

		selector_match(selector, &candidate, &rule);
		selector_match_location(selector, debug ? debug->source_file : NULL, &rule);
		if (all_matched(selector))
			return;
	}
}

/* The executable's functions whose names hold `wanted`, as a list for g_free(). */
static char *similar_names(const struct catalog *catalog, const char *wanted,
			   enum demangle_mode mode)
{
	GString *list = g_string_new(NULL);
	const char *colon = strrchr(wanted, ':');
	unsigned count = 0;

	if (!catalog->sessions->len)
		return g_string_free(list, FALSE);
	const struct session *session = catalog->sessions->pdata[0];

	ARRAY_FOREACH (const struct trace_symbol, symbol,
		       symbol_file_symbols(address_space_load(session->space))) {
		if (!strcasestr(symbol->name, colon ? colon + 1 : wanted))
			continue;
		g_autofree char *name = demangle(symbol->name, mode);

		g_string_append_printf(list, "%s%s", count ? ", " : "", name);
		if (++count == MAX_SUGGESTIONS)
			break;
	}
	return g_string_free(list, FALSE);
}

static struct error *unmatched(const struct catalog *catalog, const struct pattern_status *pattern,
			       enum demangle_mode mode)
{
	struct error *err = error_new("-%c '%s' matches nothing in %s%s", pattern->letter,
				      pattern->text, catalog->files->path, pattern->remark);

	if (pattern->letter == 'L')
		return error_hint(err,
				  "record with --srcline, and see the files with replay --srcline");
	g_autofree char *similar = similar_names(catalog, pattern->name, mode);

	return *similar ? error_hint(err, "did you mean %s?", similar)
			: error_hint(err, "bputrace report lists its functions");
}

/* The actions by which a pattern hides whatever it does not match. */
static unsigned narrowing_actions(const struct pattern_status *pattern)
{
	return pattern->actions & (ACTION_FILTER | ACTION_CALLER |
				   (pattern->actions & ACTION_HIDE ? 0 : ACTION_LOCATION));
}

unsigned pattern_unmet_actions(const struct selector *selector,
			       const struct pattern_status *pattern)
{
	unsigned unmet = narrowing_actions(pattern);
	const struct pattern_status *other;

	for (size_t i = 0; (other = selector_pattern(selector, i)); i++)
		unmet &= other->matched ? ~narrowing_actions(other) : ~0U;
	return unmet;
}

/* Every span has an end, which the trace lists as the event NAME-end. */
static void expect_spans(const struct catalog *catalog, struct selector *selector)
{
	for (uint64_t id = EVENT_ID_FIRST_USER;; id++) {
		g_autofree char *name = payload_event_name(catalog->payloads, id);

		if (!strchr(name, ':'))
			return;
		if (g_str_has_suffix(name, "-end")) {
			*strrchr(name, '-') = '\0';
			selector_expect_span(selector, name);
		}
	}
}

/* Adds the conditions that concern a function of this file, and those that its arguments suffice
 * for. */
static void find_testable(const struct catalog *catalog, struct selector *selector,
			  struct symbol_file *file, unsigned *matched, unsigned *testable)
{
	ARRAY_FOREACH (const struct trace_symbol, symbol, symbol_file_symbols(file)) {
		struct candidate candidate = { .symbol = symbol->name,
					       .module = file->path,
					       .is_import = symbol->type == 'P' };
		struct tested_arguments arguments = { 0 };
		struct rule rule = { 0 };
		unsigned recorded = 0;

		selector_match(selector, &candidate, &rule);
		if (!rule.conditions)
			continue;
		/* One from the function table would be listed among the trace's functions. */
		struct resolved_function function = {
			.public = { .kind = candidate.is_import ? FUNCTION_LIBCALL : FUNCTION_PLAIN,
				    .module = file->base_name },
			.file = file,
			.offset = symbol->offset,
			.symbol = symbol->name,
		};

		tested_arguments_list(catalog->payloads, &function, &arguments);
		g_array_unref(function.value_layouts[0]);
		for (unsigned i = 0; i < MAX_TESTED_ARGUMENT; i++)
			recorded |= (unsigned)!!arguments.types[i].size << i;
		*matched |= rule.conditions;
		for (unsigned bit = 1; bit <= rule.conditions; bit <<= 1) {
			if (!(selector_tested_arguments(selector,
							&(struct rule){ .conditions = bit }) &
			      ~recorded))
				*testable |= rule.conditions & bit;
		}
	}
}

static struct error *lacks_arguments(const struct catalog *catalog,
				     const struct pattern_status *pattern)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (unsigned i = 0; i < MAX_TESTED_ARGUMENT; i++) {
		if (pattern->tested_arguments & 1U << i)
			g_string_append_printf(names, "%sarg%u", names->len ? "," : "", i + 1);
	}
	return error_hint(error_new("-%c '%s' tests an integer argument that %s does not hold",
				    pattern->letter, pattern->text, catalog->files->path),
			  "record with -A '%s@%s', or give the condition to record", pattern->name,
			  names->str);
}

static struct error *check_conditions(const struct catalog *catalog, struct selector *selector)
{
	const struct pattern_status *pattern;
	unsigned matched = 0, testable = 0, bit = 1;

	if (!(selector_actions(selector) & ACTION_CONDITION))
		return NULL;
	if (catalog->version == 1)
		return error_hint(
			error_new(
				"%s is from bputrace 0.1.0, which did not keep the numbers of arguments",
				catalog->files->path),
			"record again to use a condition");
	POINTERS_FOREACH (struct symbol_file, file, catalog->functions->modules)
		find_testable(catalog, selector, file, &matched, &testable);
	for (size_t i = 0; (pattern = selector_pattern(selector, i)); i++) {
		if (!(pattern->actions & ACTION_CONDITION))
			continue;
		if (matched & ~testable & bit)
			return lacks_arguments(catalog, pattern);
		bit <<= 1;
	}
	return NULL;
}

struct error *pattern_check(const struct catalog *catalog, struct selector *selector,
			    enum demangle_mode mode, bool with_samples)
{
	const struct pattern_status *pattern;

	expect_spans(catalog, selector);
	if (all_matched(selector))
		return NULL;
	POINTERS_FOREACH (const struct session, session, catalog->sessions)
		address_space_load(session->space);
	POINTERS_FOREACH (struct symbol_file, file, catalog->functions->modules)
		learn_module(selector, file);
	POINTERS_FOREACH (struct symbol_file, file, catalog->functions->modules) {
		if (!all_matched(selector))
			match_module(selector, file);
	}
	TRY(TAKE(catalog->files->error));
	if (with_samples && !all_matched(selector))
		sample_file_match(catalog->files->path, mode, selector);
	for (size_t i = 0; (pattern = selector_pattern(selector, i)); i++) {
		AUTO(error)
		struct error *err = pattern->matched ? NULL : unmatched(catalog, pattern, mode);

		if (pattern_unmet_actions(selector, pattern))
			return TAKE(err);
		if (err)
			trace_warn("%s", error_text(err));
	}
	return check_conditions(catalog, selector);
}
