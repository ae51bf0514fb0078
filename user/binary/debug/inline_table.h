/* Which inlined functions each instruction of a function belongs to. */
#pragma once

#include "user/binary/debug/debug_units.h"

struct inlined_function {
	const char *symbol;
	const char *file; /* where it is defined, or NULL */
	unsigned line;
};

/* One place where the compiler inlined a function. */
struct inlined_copy {
	const struct inlined_function *function;
	const struct inlined_copy *caller; /* NULL if that is the real function */
};

struct inline_tables;
struct inline_table;

/* `units` must outlive it. */
struct inline_tables *inline_tables_new(struct debug_units *units);
void inline_tables_free(struct inline_tables *tables);
/*
 * Returns the table of the function that starts at `entry`, or NULL if nothing was inlined there.
 * It lives as long as `tables` and never changes, so another thread may use it.
 */
const struct inline_table *inline_tables_read(struct inline_tables *tables, uint64_t entry);

/* The innermost copy at `address`, or NULL. Accepts a NULL table. */
const struct inlined_copy *inline_table_find(const struct inline_table *table, uint64_t address);
