/* Views tell functions of one name apart by a place in brackets, as in "worker [a.c:3]". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Where a function is. */
struct place {
	const char *module; /* a base name, or NULL if that is not known */
	uint64_t offset;
	const char *source_file; /* may be NULL */
	unsigned source_line;
};

/* The " [" that starts the place at the end of `label`, or NULL. */
const char *place_find(const char *label);
/* These take what place_find() gave. It is FILE:LINE, MODULE, MODULE+0xOFFSET or MODULE #N. */
bool place_is_in_source(const char *text);
bool place_matches(const char *text, const struct place *place);
