/* The functions that a file reaches through its GOT, and the PLT stubs that lead there. */
#pragma once

#include "user/binary/symtab.h"

struct import {
	uint64_t slot;
	const char *name;
	uint64_t stub; /* 0 if it has none */
	uint64_t stub_jump;
	bool defined_here; /* an IFUNC, or one of the file's own functions that can be interposed */
};

struct imports;

struct imports *imports_new(const struct binary *binary, const struct symtab *symtab,
			    struct decoder *decoder);
void imports_free(struct imports *imports);
/* struct import */
GArray *imports_all(const struct imports *imports);
const struct import *imports_by_slot(const struct imports *imports, uint64_t slot);
const struct import *imports_by_stub(const struct imports *imports, uint64_t address);
bool imports_in_plt(const struct imports *imports, uint64_t address);
/* Whether any of the NULL-terminated glob patterns matches an import. */
bool imports_any(const struct imports *imports, const char *const *patterns);
