/*
 * Warnings that names, source lines or values are missing. They arise far from any trace, so they
 * are said at once and kept here until a recording stores them.
 */
#pragma once

#include <glib.h>

/* What they start with in a trace, to tell them from notes of missing calls. */
#define WARNING_PREFIX "warning: "

/* A notice(), unless the same was said before. Thread-safe. */
void warn_missing(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The oldest warning that has not been taken yet, with its prefix, or NULL. It is never freed. */
const char *warnings_take(void);
