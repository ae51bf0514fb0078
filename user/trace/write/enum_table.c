#include "user/trace/write/enum_table.h"

#include <string.h>

#define KEYWORD "enum "

struct enum_set {
	GHashTable *bodies; /* by name */
	GString *lines;
};

struct enum_set *enum_set_new(void)
{
	struct enum_set *set = g_new(struct enum_set, 1);

	set->bodies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	set->lines = g_string_new(NULL);
	return set;
}

void enum_set_free(struct enum_set *set)
{
	g_hash_table_unref(set->bodies);
	g_string_free(set->lines, TRUE);
	g_free(set);
}

/* Returns the name that it has in the set, for g_free(). */
static char *add_enum(struct enum_set *set, const char *name, const char *body)
{
	char *unique = g_strdup(name);
	const char *known;

	for (unsigned copy = 2;
	     (known = g_hash_table_lookup(set->bodies, unique)) && !g_str_equal(known, body);
	     copy++) {
		g_free(unique);
		unique = g_strdup_printf("%s__%u", name, copy);
	}
	if (!known) {
		g_hash_table_insert(set->bodies, g_strdup(unique), g_strdup(body));
		g_string_append_printf(set->lines, "E: " KEYWORD "%s %s\n", unique, body);
	}
	return unique;
}

static void rename_uses(GString *specs, const char *name, const char *unique)
{
	for (const char *end = ",\n"; *end; end++) {
		g_autofree char *use = g_strdup_printf(":%s%c", name, *end);
		g_autofree char *renamed = g_strdup_printf(":%s%c", unique, *end);

		g_string_replace(specs, use, renamed, 0);
	}
}

void enum_set_add(struct enum_set *set, const char *definitions, GString *specs)
{
	g_auto(GStrv) lines = g_strsplit(definitions, "\n", -1);

	for (char **line = lines; *line; line++) {
		const char *body = strchr(*line, '{');

		if (!body || !g_str_has_prefix(*line, KEYWORD))
			continue;
		const char *start = *line + strlen(KEYWORD);
		g_autofree char *name = g_strchomp(g_strndup(start, body - start));
		g_autofree char *unique = add_enum(set, name, body);

		rename_uses(specs, name, unique);
	}
}

const char *enum_set_lines(const struct enum_set *set)
{
	return set->lines->str;
}
