#include "user/view/options/columns.h"

int columns_find(const struct column_choice *choice, const char *name)
{
	g_autofree char *dashed = g_strdelimit(g_strdup(name), "_", '-');

	for (unsigned index = 0; columns_next(choice->allowed, &index); index++) {
		if (g_str_equal(choice->table[index].name, dashed) ||
		    g_strcmp0(choice->table[index].alias, dashed) == 0)
			return index;
	}
	return -1;
}

char *columns_list(const struct column_choice *choice)
{
	GString *list = g_string_new(NULL);

	for (unsigned index = 0; columns_next(choice->allowed, &index); index++)
		g_string_append_printf(list, "%s%s", list->len ? ", " : "",
				       choice->table[index].name);
	return g_string_free(list, FALSE);
}

struct error *columns_parse(const struct column_choice *choice, const char *text, unsigned *out)
{
	text = text ?: "+";
	unsigned set = *text == '+' ? choice->initial : 0;
	g_auto(GStrv) names = g_strsplit(text + (*text == '+'), ",", -1);

	for (char **next = names; *next; next++) {
		const char *name = g_strstrip(*next);
		int index = columns_find(choice, name);

		if (index >= 0) {
			set |= COLUMN(index);
		} else if (g_str_equal(name, "all")) {
			set |= choice->all;
		} else if (*name && !g_str_equal(name, "none")) {
			g_autofree char *list = columns_list(choice);

			return error_hint(error_new("'%s' is not a field here", name),
					  "use %s, all or none", list);
		}
	}
	*out = set;
	return NULL;
}
