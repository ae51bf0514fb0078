/*
 * Warnings that names, source lines or values are missing. The code that finds this out has no
 * trace at hand, so they are printed at once and queued until a recording stores them.
 */
#pragma once

#include <glib.h>

/* In a trace, this prefix tells warnings from notes about missing calls. */
#define WARNING_PREFIX "warning: "

/* Prints a notice() and queues it, unless the same text was printed before. Thread-safe. */
void warn_missing(const char *format, ...) G_GNUC_PRINTF(1, 2);
/*
 * Until it is called with NULL, this thread's warnings are neither printed nor queued. The first is
 * stored in `*first`, for g_free(), unless that has one.
 */
void warnings_divert(char **first);
/* The oldest warning that has not been taken yet, with its prefix, or NULL. It is never freed. */
const char *warnings_take(void);
