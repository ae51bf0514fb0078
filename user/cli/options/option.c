#include "user/cli/options/option.h"

#include <limits.h>

#include "user/base/units.h"

struct error *parse_flag(G_GNUC_UNUSED const struct option_spec *spec,
			 G_GNUC_UNUSED const char *text, void *field)
{
	*(bool *)field = true;
	return NULL;
}

struct error *parse_text(const struct option_spec *spec, const char *text, void *field)
{
	if (!*text)
		return error_hint(error_new("the value is empty"), "give a %s", spec->arg);
	*(const char **)field = text;
	return NULL;
}

struct error *parse_count(G_GNUC_UNUSED const struct option_spec *spec, const char *text,
			  void *field)
{
	uint64_t count;

	TRY(units_parse_count(text, 1, INT_MAX, &count));
	*(unsigned *)field = count;
	return NULL;
}

struct error *parse_time(G_GNUC_UNUSED const struct option_spec *spec, const char *text,
			 void *field)
{
	return units_parse_time(text, 1, field);
}

struct error *parse_seconds(G_GNUC_UNUSED const struct option_spec *spec, const char *text,
			    void *field)
{
	TRY(units_parse_time(text, NS_PER_SEC, field));
	if (*(uint64_t *)field == 0)
		return error_hint(error_new("'%s' is no time at all", text), "give a time above 0");
	return NULL;
}

struct error *parse_size(G_GNUC_UNUSED const struct option_spec *spec, const char *text,
			 void *field)
{
	return units_parse_size(text, field);
}

struct error *parse_percent(G_GNUC_UNUSED const struct option_spec *spec, const char *text,
			    void *field)
{
	char *end;
	double percent = g_ascii_strtod(text, &end);

	if (end == text || !(percent >= 0 && percent <= 100) || (*end && !g_str_equal(end, "%")))
		return error_hint(error_new("'%s' is not a percentage", text),
				  "give a number from 0 to 100");
	*(double *)field = percent;
	return NULL;
}

/*
 * Repeats add to the list. Its items are separated by commas, but those of --symbols, the only list
 * with a `word`, by semicolons.
 */
struct error *parse_list(const struct option_spec *spec, const char *text, void *field)
{
	const char **list = field;

	if (!text)
		return error_hint(error_new("it needs a value"), "write --%s '%s'", spec->name,
				  spec->word);
	g_autofree char *longer = g_strjoin(spec->word ? ";" : ",", text, *list, NULL);

	*list = g_intern_string(longer);
	return NULL;
}

struct error *parse_choice(const struct option_spec *spec, const char *text, void *field)
{
	for (int i = 0; spec->choices[i]; i++) {
		if (g_ascii_strcasecmp(spec->choices[i], text) == 0) {
			*(int *)field = i;
			return NULL;
		}
	}
	g_autofree char *choices = g_strjoinv(", ", (char **)spec->choices);

	return error_hint(error_new("'%s' is not a known value", text), "use one of %s", choices);
}

struct error *parse_ignored(G_GNUC_UNUSED const struct option_spec *spec,
			    G_GNUC_UNUSED const char *text, G_GNUC_UNUSED void *field)
{
	return NULL;
}

struct error *parse_unsupported(const struct option_spec *spec, G_GNUC_UNUSED const char *text,
				G_GNUC_UNUSED void *field)
{
	return error_hint(error_new("bputrace does not support this option"), "%s", spec->help);
}
