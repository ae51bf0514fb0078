/* The columns that -f chooses from. A set of them is a bit mask over a table. */
#pragma once

#include <stdbool.h>

#include "user/base/error.h"

struct column {
	const char *name;
	const char *alias;
	const char *title;
};

#define COLUMN(index) (1U << (index))

/* Advances `*index` to the first member of `set` at or above it. Returns false if there is none. */
static inline bool columns_next(unsigned set, unsigned *index)
{
	if (!(set >> *index))
		return false;
	*index += __builtin_ctz(set >> *index);
	return true;
}

struct column_choice {
	const struct column *table;
	unsigned allowed;
	unsigned initial; /* the default, which a leading + adds to */
	unsigned all;
};

/* Takes "a,b", "+a", "all", "none", or NULL for the initial set. */
MUST_CHECK struct error *columns_parse(const struct column_choice *choice, const char *text,
				       unsigned *out);
/* The index of an allowed column, or -1. */
int columns_find(const struct column_choice *choice, const char *name);
/* The allowed names with commas between them, for g_free(). */
char *columns_list(const struct column_choice *choice);
