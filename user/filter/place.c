#include "user/filter/place.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#define OPENING " ["

const char *place_find(const char *label)
{
	const char *text = g_str_has_suffix(label, "]") ? g_strrstr(label, OPENING) : NULL;

	/* The demangler's own brackets are part of the name. */
	return text && text > label && !g_str_has_prefix(text, OPENING "clone .") ? text : NULL;
}

bool place_is_in_source(const char *text)
{
	return g_regex_match_simple(":\\d+]$", text, G_REGEX_RAW, 0);
}

bool place_matches(const char *text, const struct place *place)
{
	g_autofree char *wanted =
		g_strndup(text + strlen(OPENING), strlen(text) - strlen(OPENING "]"));

	if (place_is_in_source(text)) {
		g_autofree char *ending = g_strconcat("/", wanted, NULL);
		g_autofree char *source =
			g_strdup_printf("/%s:%u", place->source_file ?: "", place->source_line);

		return place->source_file && g_str_has_suffix(source, ending);
	}
	if (!place->module)
		return true;
	g_autofree char *at_offset = g_strdup_printf("%s+0x%" PRIx64, place->module, place->offset);
	/* The N of "MODULE #N" means nothing outside one view, so any N matches. */
	g_autofree char *numbered = g_strconcat(place->module, " #", NULL);

	return g_str_equal(wanted, place->module) || g_str_equal(wanted, at_offset) ||
	       g_str_has_prefix(wanted, numbered);
}
