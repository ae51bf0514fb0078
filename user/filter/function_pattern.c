#include "user/filter/function_pattern.h"

#include <errno.h>
#include <string.h>

#include "user/base/text.h"
#include "user/filter/mangled_words.h"
#include "user/filter/name_pattern.h"
#include "user/filter/separators.h"

#define ABI_TAG "[abi:"

/* How closely a text matches a function. Only the closest match with any function counts. */
enum likeness {
	AS_EXPRESSION,
	AS_OTHER_SPELLING, /* in another --demangle mode, without ABI tags, or with replay's () */
	AS_PRINTED,
};

struct function_pattern {
	char *text;
	char *uncalled; /* the text without a final (), or NULL */
	char **words;
	struct name_pattern *expression; /* NULL if the text is only a name */
	enum likeness needed;
	bool has_matched_expression;
	bool may_be_demangled;
	bool has_uftrace_spelling;
	bool has_escapes;
	bool is_invalid_expression;
};

void function_name_clear(struct function_name *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(name->spellings); i++)
		g_free(name->spellings[i]);
}

static const char *spelling(struct function_name *name, enum demangle_mode mode)
{
	if (mode == DEMANGLE_NONE || !looks_mangled(name->symbol))
		return name->symbol;
	if (!name->spellings[mode])
		name->spellings[mode] = demangle(name->symbol, mode);
	return name->spellings[mode];
}

static bool fits(const char *expression, const char *text)
{
	return g_regex_match_simple(expression, text, G_REGEX_RAW, 0);
}

struct function_pattern *function_pattern_new_name(const char *name)
{
	struct function_pattern *pattern = g_new0(struct function_pattern, 1);

	pattern->text = g_strdup(name);
	/* The parentheses of operator() are part of its name. */
	if (g_str_has_suffix(name, "()") && !fits("\\boperator\\(\\)$", name))
		pattern->uncalled = g_strndup(name, strlen(name) - strlen("()"));
	pattern->words = mangled_words(name);
	pattern->needed = AS_PRINTED;
	pattern->may_be_demangled = true;
	pattern->has_escapes = strstr(name, "\\x");
	return pattern;
}

/* Such a text is taken as a name even before the library that defines it is loaded. */
static bool is_surely_name(const char *text)
{
	return fits("^[\\w:~]+(\\(\\)( const)?|(\\.(isra|part|constprop|lto_priv|llvm)\\.\\d+)+)$",
		    text);
}

struct error *function_pattern_new(const char *text, enum match_type type,
				   struct function_pattern **out)
{
	AUTO(name_pattern) struct name_pattern *expression = NULL;
	AUTO(error)
	struct error *err = is_surely_name(text) ? NULL : name_pattern_new(text, type, &expression);

	if (err &&
	    (error_code(err) != EINVAL || strchr("*+?", *text) || !has_balanced_brackets(text)))
		return TAKE(err);
	struct function_pattern *pattern = *out = function_pattern_new_name(text);

	pattern->needed = AS_OTHER_SPELLING;
	pattern->is_invalid_expression = err;
	if (!expression || name_pattern_is_plain(expression))
		return NULL;
	pattern->expression = TAKE(expression);
	pattern->needed = AS_EXPRESSION;
	/* Most expressions cannot be a C++ or Rust name, which saves demangling to compare. */
	pattern->may_be_demangled =
		strstr(text, "operator") || !fits("^[.^*]|\\$$|\\||(?<!\\.)\\.[*+?]", text);
	pattern->has_uftrace_spelling = fits(
		"_GLOBAL__N|\\$]?_|\\(cast|TLS_(init|wrap)|::cxx11|string<>|_<|_\\\\?\\{|\\w(\\\\?\\.){2}\\w",
		text);
	return NULL;
}

void function_pattern_free(struct function_pattern *pattern)
{
	if (!pattern)
		return;
	name_pattern_free(pattern->expression);
	g_strfreev(pattern->words);
	g_free(pattern->uncalled);
	g_free(pattern->text);
	g_free(pattern);
}

static bool equals_printed(const struct function_pattern *pattern, const char *name)
{
	g_autofree char *escaped = pattern->has_escapes ? text_printable(name) : NULL;

	return g_str_equal(pattern->text, escaped ?: name);
}

static bool equals_but_for_tags(const char *text, const char *name)
{
	for (;; text++, name++) {
		while (*name == '[' && g_str_has_prefix(name, ABI_TAG) && strchr(name, ']') &&
		       !g_str_has_prefix(text, ABI_TAG))
			name = strchr(name, ']') + 1;
		if (*text != *name || !*text)
			return *text == *name;
	}
}

static bool is_spelling(const struct function_pattern *pattern, const char *name)
{
	return equals_but_for_tags(pattern->text, name) ||
	       (pattern->uncalled && equals_but_for_tags(pattern->uncalled, name));
}

/* Skips the tests for matches weaker than `least`, since each spelling costs a demangling. */
static enum likeness likeness(const struct function_pattern *pattern, struct function_name *name,
			      enum likeness least)
{
	if (equals_printed(pattern, name->symbol) ||
	    (name->label && equals_printed(pattern, name->label)))
		return AS_PRINTED;
	if (least < AS_PRINTED && is_spelling(pattern, name->symbol))
		return AS_OTHER_SPELLING;
	if (!looks_mangled(name->symbol) || !pattern->may_be_demangled ||
	    !has_mangled_words(name->symbol, pattern->words))
		return AS_EXPRESSION;
	if (equals_printed(pattern, spelling(name, name->mode)))
		return AS_PRINTED;
	if (least < AS_PRINTED &&
	    (is_spelling(pattern, spelling(name, DEMANGLE_SIMPLE)) ||
	     is_spelling(pattern, spelling(name, DEMANGLE_UFTRACE)) ||
	     (strpbrk(pattern->text, "(<") && is_spelling(pattern, spelling(name, DEMANGLE_FULL)))))
		return AS_OTHER_SPELLING;
	return AS_EXPRESSION;
}

void function_pattern_learn(struct function_pattern *pattern, struct function_name *name)
{
	if (pattern->needed == AS_PRINTED || pattern->has_matched_expression)
		return;
	enum likeness found = likeness(pattern, name, pattern->needed + 1);

	pattern->needed = MAX(pattern->needed, found);
}

bool function_pattern_matches(struct function_pattern *pattern, struct function_name *name)
{
	if (likeness(pattern, name, pattern->needed) >= MAX(pattern->needed, AS_OTHER_SPELLING))
		return true;
	if (pattern->needed != AS_EXPRESSION)
		return false;
	bool matches =
		name_pattern_matches(pattern->expression, spelling(name, name->mode)) ||
		(pattern->has_uftrace_spelling && name->mode == DEMANGLE_SIMPLE &&
		 name_pattern_matches(pattern->expression, spelling(name, DEMANGLE_UFTRACE)));

	pattern->has_matched_expression |= matches;
	return matches;
}

bool function_pattern_is_name(const struct function_pattern *pattern)
{
	return pattern->needed != AS_EXPRESSION;
}

const char *function_pattern_remark(const struct function_pattern *pattern)
{
	return pattern->is_invalid_expression ? ", and is not a valid regular expression either"
					      : "";
}
