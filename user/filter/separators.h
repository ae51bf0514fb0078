/* Splits an option into patterns. A name can itself contain the separators ; and @. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * The first of `separators` that is neither within brackets, as in <[T; N] as Debug>::fmt, nor
 * within one of `names`, or else the end of the text. `names` is a set of strings, or NULL.
 */
const char *name_end(const char *text, const char *separators, GHashTable *names);
/* The @ after a path, which can hold one itself, as in mod/yaml@v3/, or the end of the text. */
const char *location_end(const char *text);
/* The parts between semicolons, at least one, for g_strfreev(). */
char **split_patterns(const char *text, GHashTable *names);
/* Whether each (, [ and { is closed and nothing else is, as in any compiler's names. */
bool has_balanced_brackets(const char *text);
