#include "user/binary/sym_line.h"

#include <stdlib.h>
#include <string.h>

#define SIZE_DIGITS 8

bool sym_line_parse(const char *line, struct sym_line *symbol)
{
	char *rest;

	symbol->offset = strtoull(line, &rest, 16);
	symbol->size = 0;
	if (rest == line || *rest++ != ' ')
		return false;
	if (strspn(rest, "0123456789abcdef") == SIZE_DIGITS && rest[SIZE_DIGITS] == ' ') {
		symbol->size = strtoull(rest, &rest, 16);
		rest++;
	}
	if (!rest[0] || rest[1] != ' ' || !rest[2])
		return false;
	symbol->type = rest[0];
	symbol->name = rest + 2;
	return true;
}
