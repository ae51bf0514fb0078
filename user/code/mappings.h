/* The address map of one process: a GArray of struct mapping, sorted by address. */
#pragma once

#include "user/code/module.h"

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t bias;	       /* what to subtract to get the module's own address */
	struct module *module; /* NULL for code that no file holds */
	bool is_kernels;       /* the vDSO, or the page that signal handlers return to */
	bool is_stubs;	       /* of this recording or another */
	struct module *vdso;   /* a copy of that code, which can be unwound but not probed */
};

/* Replaces what `mapping` overlaps. */
void mappings_add(GArray *mappings, const struct mapping *mapping);
/* NULL if no code is mapped at `address`. Valid until the mappings change. */
const struct mapping *mappings_find(GArray *mappings, uint64_t address);
/* The bias of the mapping that the loader made. False if the module is not loaded. */
bool mappings_bias(GArray *mappings, const struct module *module, uint64_t *bias);
/* The code of the module whose segments, data included, span `address`, or NULL. */
const struct mapping *mappings_find_owner(GArray *mappings, uint64_t address);
