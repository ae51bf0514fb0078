/* Reads the file that --opt-file names. */
#pragma once

#include "user/base/error.h"

/*
 * Appends the file's words to `words`. White space separates them, quotes group them, and a word
 * that starts with # begins a comment. A backslash is literal, because patterns need it, except
 * that one that stands alone at the end of a line is dropped.
 */
MUST_CHECK struct error *opt_file_read(const char *path, GPtrArray *words);
/* The same for one line. */
MUST_CHECK struct error *opt_file_split_line(const char *line, GPtrArray *words);
