#include "user/filter/watch_points.h"

#include <string.h>

#define VARIABLE_PREFIX "var:"

static struct error *add_variable(struct watch_points *points, const char *name)
{
	for (unsigned i = 0; i < points->variable_count; i++) {
		if (g_str_equal(points->variables[i], name))
			return NULL;
	}
	if (points->variable_count == MAX_WATCHED_VARIABLES)
		return error_hint(
			error_new("at most %d variables can be watched", MAX_WATCHED_VARIABLES),
			"leave some out");
	points->variables[points->variable_count++] = g_intern_string(name);
	return NULL;
}

struct error *watch_points_add(struct watch_points *points, const char *text)
{
	g_auto(GStrv) words = g_strsplit(*text ? text : " ", ";", -1);
	size_t prefix = strlen(VARIABLE_PREFIX);

	for (char **word = words; *word; word++) {
		char *point = g_strstrip(*word);

		if (g_ascii_strcasecmp(point, "cpu") == 0)
			points->cpu = true;
		else if (g_ascii_strncasecmp(point, VARIABLE_PREFIX, prefix) == 0 && point[prefix])
			TRY(add_variable(points, g_strchug(point + prefix)));
		else if (*point || word == words)
			return error_hint(error_new("'%s' is not a watch point", point),
					  "use cpu, or var:NAME for a global variable");
	}
	return NULL;
}
