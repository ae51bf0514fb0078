/*
 * A module's DWARF, for those who read it without being asked to. Nothing is downloaded for them.
 * It shares no handle with the module, so any one thread may use it, and it may outlive the module.
 */
#pragma once

#include "user/code/module.h"

/* Read-only for its users. */
struct module_dwarf {
	struct binary *binary;
	struct debug_file *debug_file; /* NULL if the DWARF is in the binary */
	struct debug_units *units;
};

/*
 * Reads none of it yet. Leaves `*out` NULL if there is none, and for the standard libraries. Fails
 * if it would take too much memory.
 */
MUST_CHECK struct error *module_dwarf_new(struct module *module, struct module_dwarf **out);
void module_dwarf_free(struct module_dwarf *dwarf);
DEFINE_AUTO(module_dwarf)
