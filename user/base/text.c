#include "user/base/text.h"

#include <stdio.h>

#include "user/base/progress.h"

char *text_printable(const char *raw)
{
	GString *text = g_string_new(NULL);

	while (*raw) {
		gunichar character = g_utf8_get_char_validated(raw, -1);

		if (g_unichar_validate(character) && !g_unichar_iscntrl(character)) {
			g_string_append_unichar(text, character);
			raw = g_utf8_next_char(raw);
		} else {
			g_string_append_printf(text, "\\x%02x", (unsigned char)*raw++);
		}
	}
	return g_string_free(text, FALSE);
}

void notice(const char *format, ...)
{
	g_autofree char *raw = FORMAT_ARGUMENTS(format);
	g_autofree char *text = text_printable(raw);

	progress_clear();
	fprintf(stderr, "bputrace: %s\n", text);
}
