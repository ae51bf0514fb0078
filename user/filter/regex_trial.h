/* A short expression such as a**+++ can take regcomp() years, or all of the memory or the stack. */
#pragma once

#include <regex.h>
#include <stdbool.h>

#define REGEX_FLAGS (REG_EXTENDED | REG_NOSUB)

/* Compiles it in a child process with a time limit. A quick rejection also returns true. */
bool regex_compiles_promptly(const char *text);
