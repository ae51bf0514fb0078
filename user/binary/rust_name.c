#include "user/binary/rust_name.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <string.h>

#define HASH_MARK "17h"
#define HASH_DIGITS 16
#define LAST_ASCII 0x7f

/* The older scheme is C++'s, with a hash for the last part. */
static bool is_legacy(const char *symbol)
{
	const char *mark = g_str_has_prefix(symbol, "_ZN") ? g_strrstr(symbol, HASH_MARK) : NULL;
	const char *hash = mark ? mark + strlen(HASH_MARK) : "";

	return strspn(hash, "0123456789abcdef") == HASH_DIGITS && hash[HASH_DIGITS] == 'E';
}

/* The length of an escape such as $uf6$ for a character beyond ASCII, or 0. */
static size_t wide_escape(const char *text, char delimiter, gunichar *character)
{
	char *end;

	if (text[0] != delimiter || text[1] != 'u' || !g_ascii_isxdigit(text[2]))
		return 0;
	*character = MIN(g_ascii_strtoull(text + 2, &end, 16), G_MAXUINT32);
	return *end == delimiter && *character > LAST_ASCII && g_unichar_validate(*character)
		       ? end + 1 - text
		       : 0;
}

/*
 * At an escape beyond ASCII libiberty gives up on the rest of the identifier. Such escapes are
 * therefore passed through it as @uf6@, which it takes for plain text.
 */
static char *legacy_name(const char *symbol)
{
	g_autofree char *masked = g_strdup(symbol);
	gunichar character;
	size_t length;

	for (char *rest = masked; (rest = strchr(rest, '$')); rest += MAX(length, 1)) {
		length = wide_escape(rest, '$', &character);
		if (length)
			rest[0] = rest[length - 1] = '@';
		else
			length = strcspn(rest + 1, "$") + 1 + !!strchr(rest + 1, '$');
	}
	g_autofree char *plain = rust_demangle(masked, DMGL_NO_OPTS);

	if (!plain)
		return NULL;
	GString *name = g_string_new(NULL);

	for (const char *rest = plain; *rest; rest += MAX(length, 1)) {
		/* An underscore guards an escape that starts an identifier. */
		bool is_guard = *rest == '_' && (rest == plain || rest[-1] == ':');

		length = wide_escape(rest + is_guard, '@', &character);
		if (length) {
			g_string_append_unichar(name, character);
			length += is_guard;
		} else {
			g_string_append_c(name, *rest);
		}
	}
	return g_string_free(name, FALSE);
}

/* Generic arguments are the brackets that follow a name, not those of <Type>::method. */
static char *without_generic_arguments(const char *full)
{
	GString *text = g_string_new(NULL);
	unsigned depth = 0;

	for (const char *rest = full; *rest; rest++) {
		bool follows_name = rest > full && (g_ascii_isalnum(rest[-1]) ||
						    (unsigned char)rest[-1] > LAST_ASCII ||
						    strchr("_:", rest[-1]));

		if (*rest == '\'' && rest[1] && rest[2] == '\'' && depth) {
			rest += 2; /* a constant such as '>' */
		} else if (*rest == '<' && (depth || follows_name)) {
			if (!depth++ && g_str_has_suffix(text->str, "::"))
				g_string_truncate(text, text->len - strlen("::"));
		} else if (!depth) {
			g_string_append_c(text, *rest);
		} else if (*rest == '>' && rest[-1] != '-') {
			depth--;
		}
	}
	return g_string_free(text, FALSE);
}

char *rust_name(const char *symbol, bool simplified)
{
	/* The older scheme holds the generic parameters as they were written, which are short. */
	if (is_legacy(symbol))
		return legacy_name(symbol);
	g_autofree char *full =
		g_str_has_prefix(symbol, "_R") ? rust_demangle(symbol, DMGL_NO_OPTS) : NULL;

	return full && simplified ? without_generic_arguments(full) : g_steal_pointer(&full);
}
