/* A line of a uftrace .sym file, in a trace or in the directory of --with-syms. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct sym_line {
	uint64_t offset;
	uint64_t size;	  /* 0 if the line gives none */
	char type;	  /* a letter as in nm(1), P for a PLT entry, or ? where a symbol ends */
	const char *name; /* points into the line */
};

/* Parses "OFFSET TYPE NAME". Later versions of uftrace put a size after the offset. */
bool sym_line_parse(const char *line, struct sym_line *symbol);
