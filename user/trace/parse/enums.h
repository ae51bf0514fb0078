/* The enum definitions that uftrace stores for its arguments. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct enum_constant {
	const char *name;
	int64_t value;
};

/*
 * Finds "enum NAME {...}" in `definitions`. Returns its constants, largest first, with their names
 * in `strings`, or NULL.
 */
GArray *enum_parse(const char *definitions, const char *name, GStringChunk *strings);
/* Appends the constant with this value, or else the flags that add up to it. */
void enum_format(GString *text, const GArray *constants, int64_t value);
