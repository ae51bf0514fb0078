#include "user/filter/separators.h"

#include <string.h>

#define OPENING "([{"
#define CLOSING ")]}"

/* The bracket that closes the one at `text`, or NULL. */
static const char *closing_bracket(const char *text)
{
	for (size_t depth = 0; *text; text++) {
		if (*text == '\\' && text[1])
			text++;
		else if (strchr(OPENING, *text))
			depth++;
		else if (strchr(CLOSING, *text) && !--depth)
			return text;
	}
	return NULL;
}

/* The first of `wanted` outside brackets, or the end of the text. */
static const char *find_outside_brackets(const char *text, const char *wanted)
{
	for (; *text; text++) {
		const char *closing = strchr(OPENING, *text) ? closing_bracket(text) : NULL;

		if (closing)
			text = closing;
		else if (strchr(wanted, *text))
			break;
		else if (*text == '\\' && text[1] && strchr(OPENING, text[1]))
			text++;
	}
	return text;
}

bool has_balanced_brackets(const char *text)
{
	return !*find_outside_brackets(text, OPENING CLOSING);
}

const char *name_end(const char *text, const char *separators, GHashTable *names)
{
	const char *past_name = text;

	for (const char *end = text; names && *end;) {
		end += 1 + strcspn(end + 1, ";@");
		g_autofree char *name = g_strndup(text, end - text);

		if (g_hash_table_contains(names, g_strstrip(name)))
			past_name = end;
	}
	return find_outside_brackets(past_name, separators);
}

const char *location_end(const char *text)
{
	return strchrnul(strrchr(text, '/') ?: text, '@');
}

char **split_patterns(const char *text, GHashTable *names)
{
	GPtrArray *parts = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	const char *end;

	do {
		end = name_end(text, ";", names);
		g_ptr_array_add(parts, g_strndup(text, end - text));
		text = end + 1;
	} while (*end);
	return (char **)g_ptr_array_free(parts, FALSE);
}
