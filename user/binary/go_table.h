/*
 * The table of functions that Go's runtime needs for its own tracebacks, .gopclntab. Stripping
 * leaves it in. It is read in 64-bit files from Go 1.18 on.
 */
#pragma once

#include "user/binary/binary.h"

struct go_function {
	uint64_t address;
	uint32_t size;
	const char *name;
	bool is_assembly;
};

struct go_table;

/* Whether Go's linker made the file, with or without a table that can be read. */
bool binary_has_go(const struct binary *binary);
/* Returns NULL if the file has none that can be read. The file must outlive it. */
struct go_table *go_table_new(const struct binary *binary);
void go_table_free(struct go_table *table);
DEFINE_AUTO(go_table)

/* Returns new struct go_function, by address. C functions that are linked in are left out. */
GArray *go_table_functions(const struct go_table *table);
/* Sets how many bytes the function has put on the stack at `address`. Accepts a NULL table. */
bool go_table_frame_size(const struct go_table *table, uint64_t address, uint32_t *size);
/* Returns the source file of the code at `address`, or NULL. Accepts a NULL table. */
const char *go_table_source(const struct go_table *table, uint64_t address, unsigned *line);
