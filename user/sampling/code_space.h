/* Which code lies where in one process, built up one mapping at a time. */
#pragma once

#include "user/sampling/code_file.h"

struct code_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t bias;		/* what to subtract to get the file's own address */
	struct code_file *file; /* NULL for code that no file holds */
};

/* A space is a GArray of struct code_mapping, by address. This replaces what `mapping` overlaps. */
void code_space_add(GArray *space, const struct code_mapping *mapping);
/* NULL if no code is mapped at `address`. Valid until the space changes. */
const struct code_mapping *code_space_find(GArray *space, uint64_t address);
