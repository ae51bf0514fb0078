/* A short expression such as a**+++ can take regcomp() years, or all of the memory or the stack. */
#pragma once

#include <regex.h>
#include <stdbool.h>

#define REGEX_FLAGS (REG_EXTENDED | REG_NOSUB)

/* Tries it in a child process. An invalid expression is prompt too. */
bool regex_compiles_promptly(const char *text);
