/* Which modules of a process need which, as their dynamic sections say. */
#pragma once

#include "user/code/mappings.h"

/* Whether every library that the module needs is among the struct mapping. */
bool dependencies_are_mapped(GArray *mappings, const struct module *module);
/*
 * Whether the library is there only for the sake of plugins other than `caller`. The loader then
 * leaves it out when it binds the caller's imports, unless such a plugin was opened as global.
 */
bool library_is_private(GArray *mappings, const struct module *library,
			const struct module *caller);
