/* A test of whether a symbol can have a given name, which is far cheaper than demangling it. */
#pragma once

#include <stdbool.h>

/* Returns substrings of every symbol that demangles to `name` in any mode, for g_strfreev(). */
char **mangled_words(const char *name);
bool has_mangled_words(const char *symbol, char *const *words);
