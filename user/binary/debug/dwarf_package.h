/* Takes one unit out of a .dwp file, which libdw before 0.191 cannot read. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * From the sections of a package, those of the .dwo file of the unit `id`, or NULL. They are valid
 * as long as the package's. `offset_size` is 4, or 8 for 64-bit DWARF.
 */
GHashTable *dwarf_package_unit(GHashTable *package, uint64_t id, unsigned offset_size);
/* Type units are left behind, since each has tables of its own. */
bool dwarf_package_has_types(GHashTable *package);
