/* Text that came from a target or a trace, made safe to show. */
#pragma once

#include <glib.h>
#include <stdarg.h>

/* A copy in valid UTF-8 with control characters and stray bytes written as \xNN. */
char *text_printable(const char *raw);

/* Formats the variadic arguments of the enclosing function. Free the result with g_free(). */
#define FORMAT_ARGUMENTS(format)                                  \
	({                                                        \
		va_list list;                                     \
		va_start(list, format);                           \
		char *formatted = g_strdup_vprintf(format, list); \
		va_end(list);                                     \
		formatted;                                        \
	})

/* Prints one escaped "bputrace: ..." line on stderr, in place of any progress line. */
void notice(const char *format, ...) G_GNUC_PRINTF(1, 2);
