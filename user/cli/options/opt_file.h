/* The file behind --opt-file. */
#pragma once

#include "user/base/error.h"

/*
 * Appends its words to `words`. White space separates them, quotes group them, and a word that
 * starts with # begins a comment. A backslash is itself, as patterns need, except at a line's end.
 */
MUST_CHECK struct error *opt_file_read(const char *path, GPtrArray *words);
