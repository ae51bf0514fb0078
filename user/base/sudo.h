/* The user who ran sudo. */
#pragma once

#include <glib.h>
#include <limits.h>
#include <unistd.h>

/* With this id, fchown() changes nothing. */
#define NO_SUDO_ID UINT_MAX

/* `variable` is "SUDO_UID" or "SUDO_GID". */
static inline unsigned sudo_id(const char *variable)
{
	const char *text = g_getenv(variable);
	guint64 id;

	if (geteuid() != 0 || !text ||
	    !g_ascii_string_to_unsigned(text, 10, 0, UINT_MAX, &id, NULL))
		return NO_SUDO_ID;
	return id;
}
