/*
 * Reads the few tokens before a function's parameters, which is where V8 says that it starts.
 * Offsets are into the ASCII form of a script's text.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_NAME_PARTS 8
#define NO_TOKEN SIZE_MAX

struct function_head {
	size_t start;
	/* For each part of a name such as shop.stock.count: where it is written, or NO_TOKEN. */
	size_t tokens[MAX_NAME_PARTS];
};

/* `parts` ends in NULL, and has at most MAX_NAME_PARTS. `text` is terminated. */
struct function_head function_head_read(const char *text, size_t position, char **parts);
/*
 * Whether this is the last character of "=>" or ") {". Every function's body opens so, and some
 * other blocks do too.
 */
bool may_open_function(const char *text, size_t at);
