/* Rust symbols, in the legacy and the v0 mangling, as c++filt prints them but without hashes. */
#pragma once

#include <stdbool.h>

/* For g_free(), or NULL if the symbol is not Rust's. `simplified` drops generic arguments. */
char *rust_name(const char *symbol, bool simplified);
