/* Where functions are defined, from DWARF. */
#pragma once

#include "user/binary/binary.h"

struct source_lines;

/* NULL if the file has no debug information. */
struct source_lines *source_lines_new(Elf *elf);
void source_lines_free(struct source_lines *lines);
/* The file that defines the function at `address`, or NULL. Valid until source_lines_free(). */
const char *source_lines_find(struct source_lines *lines, uint64_t address, unsigned *line);
