/* What DWARF calls a function. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Its symbol if DWARF gives one, else its name without a scope, else NULL. */
const char *die_symbol(Dwarf_Die *function);
/*
 * The same for g_free(), but a name has its scopes, as a demangled symbol does. GCC gives no symbol
 * to a C++ function that is local to its file.
 */
char *die_scoped_symbol(Dwarf_Die *function);
/* The entry that the function is declared in. GCC gives a lambda's line only to its class. */
bool die_declaring_scope(Dwarf_Die *function, Dwarf_Die *scope);
