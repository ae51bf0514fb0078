#include "user/filter/mangled_words.h"

#include <glib.h>
#include <string.h>

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

static bool is_spelled_out(const char *word)
{
	static const char *const abbreviated[] = {
		"std",		 "allocator", "char_traits",   "basic_string", "string",
		"basic_istream", "istream",   "basic_ostream", "ostream",      "basic_iostream",
		"iostream",	 "TLS_init",  "TLS_wrap",      NULL,
	};

	return g_ascii_isalpha(*word) && !g_str_has_prefix(word, "operator") &&
	       !g_strv_contains(abbreviated, word) && !word[strspn(word, WORD_CHARACTERS)];
}

/* Rust escapes or encodes a word with letters beyond ASCII, so those must stay in it. */
static size_t word_length(const char *text)
{
	size_t length = 0;

	while (g_ascii_isalnum(text[length]) || text[length] == '_' || text[length] & 0x80)
		length++;
	return length;
}

char **mangled_words(const char *name)
{
	GPtrArray *words = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	/* In a bare path, C++ and Rust both mangle each identifier as its length and its text. */
	bool is_path = !name[strspn(name, WORD_CHARACTERS ":~")];
	size_t length;

	for (const char *rest = name; *rest; rest += MAX(length, 1)) {
		length = word_length(rest);
		g_autofree char *word = g_strndup(rest, length);
		/* Any other word may be a built-in type or the demangler's own. */
		bool is_identifier = g_str_has_prefix(rest + length, "::") ||
				     (rest >= name + 2 && g_str_has_prefix(rest - 2, "::")) ||
				     (rest == name && !strchr(name, ' '));

		/* A method's qualifiers come before the names that are local to it. */
		if (!is_identifier || !is_spelled_out(word) ||
		    (!is_path &&
		     g_strv_contains((const char *[]){ "const", "volatile", "restrict", NULL },
				     word)))
			continue;
		g_ptr_array_add(words, is_path ? g_strdup_printf("%zu%s", length, word)
					       : g_steal_pointer(&word));
	}
	return (char **)g_ptr_array_free(words, FALSE);
}

bool has_mangled_words(const char *symbol, char *const *words)
{
	while (*words && strstr(symbol, *words))
		words++;
	return !*words;
}
