/* Text that came from a target or a trace, made safe to show. */
#pragma once

#include <glib.h>

/* A copy in valid UTF-8 with control characters and stray bytes written as \xNN. */
char *text_printable(const char *raw);

/* One printable "bputrace: ..." line on stderr. */
void notice(const char *format, ...) G_GNUC_PRINTF(1, 2);
