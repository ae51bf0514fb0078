#include "user/filter/name_pattern.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "user/filter/regex_trial.h"

#define REGEX_CHARACTERS ".?*+^$|()[]{}\\"
#define GLOB_CHARACTERS "?*[\\"

enum pattern_kind {
	PATTERN_PLAIN,
	PATTERN_REGEX,
	PATTERN_GLOB,
};

struct name_pattern {
	enum pattern_kind kind;
	char *text;
	regex_t regex;
};

/* "Matrix::operator()" means that operator, although it is also a regular expression. */
static bool names_an_operator(const char *text, const char *special)
{
	static const char *const operators[] = {
		"()", "[]", "+",  "++",	 "+=",	   "*=",	"|",	  "||",
		"|=", "^",  "^=", "->*", " new[]", " delete[]", "(cast)", NULL,
	};
	const char *word = g_strrstr(text, "operator");

	return word && text + strcspn(text, special) > word &&
	       g_strv_contains(operators, word + strlen("operator"));
}

struct error *name_pattern_new(const char *text, enum match_type type, struct name_pattern **out)
{
	AUTO(name_pattern) struct name_pattern *pattern = g_new0(struct name_pattern, 1);
	const char *special = type == MATCH_GLOB ? GLOB_CHARACTERS : REGEX_CHARACTERS;

	pattern->text = g_strdup(text);
	if (!strpbrk(text, special) || names_an_operator(text, special)) {
		pattern->kind = PATTERN_PLAIN;
	} else if (type == MATCH_GLOB) {
		pattern->kind = PATTERN_GLOB;
	} else if (!regex_compiles_promptly(text)) {
		return error_hint(
			error_new("'%s' repeats or nests too much to compile", text),
			"repeat nothing that is already repeated, or split it into several options");
	} else {
		int code = regcomp(&pattern->regex, text, REGEX_FLAGS);
		char reason[128];

		if (code) {
			regerror(code, &pattern->regex, reason, sizeof(reason));
			return error_hint(
				error_with_code(
					error_new("'%s' is not a valid regular expression (%s)",
						  text, reason),
					EINVAL),
				"escape its special characters, or use --match glob for wildcards");
		}
		pattern->kind = PATTERN_REGEX;
	}
	*out = TAKE(pattern);
	return NULL;
}

void name_pattern_free(struct name_pattern *pattern)
{
	if (!pattern)
		return;
	if (pattern->kind == PATTERN_REGEX)
		regfree(&pattern->regex);
	g_free(pattern->text);
	g_free(pattern);
}

bool name_pattern_is_plain(const struct name_pattern *pattern)
{
	return pattern->kind == PATTERN_PLAIN;
}

bool name_pattern_matches(const struct name_pattern *pattern, const char *name)
{
	if (g_str_equal(pattern->text, name))
		return true;
	if (pattern->kind == PATTERN_REGEX)
		return regexec(&pattern->regex, name, 0, NULL, 0) == 0;
	return pattern->kind == PATTERN_GLOB && fnmatch(pattern->text, name, 0) == 0;
}

bool name_pattern_matches_path(const struct name_pattern *pattern, const char *path)
{
	g_autofree char *components = g_strdup(pattern->text);

	if (name_pattern_matches(pattern, path))
		return true;
	if (pattern->kind == PATTERN_REGEX)
		return false;
	if (g_str_has_suffix(components, "/"))
		components[strlen(components) - 1] = '\0';
	for (const char *rest = path; rest; rest = strchr(rest, '/')) {
		if (fnmatch(components, rest, FNM_LEADING_DIR) == 0)
			return true;
		if (*rest == '/' && fnmatch(components, ++rest, FNM_LEADING_DIR) == 0)
			return true;
	}
	return false;
}
