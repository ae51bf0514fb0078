/* C++ and Rust symbol names, as people write them. */
#pragma once

#include <stdbool.h>

enum demangle_mode {
	DEMANGLE_SIMPLE, /* as c++filt, without parameters and template arguments */
	DEMANGLE_FULL,
	DEMANGLE_NONE,
	DEMANGLE_UFTRACE, /* uftrace's simple names, in which a thunk has its target's name */
};

/* A new string, for g_free(). A name that is not mangled comes back as it is. Thread-safe. */
char *demangle(const char *symbol, enum demangle_mode mode);
/* Whether it starts as a mangled name does. If not, demangle() leaves it alone. */
bool looks_mangled(const char *symbol);
