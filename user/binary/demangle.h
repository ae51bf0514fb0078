/* C++ and Rust symbol names, as people write them. */
#pragma once

enum demangle_mode {
	DEMANGLE_SIMPLE, /* no parameters or template arguments, as uftrace prints names */
	DEMANGLE_FULL,
	DEMANGLE_NONE,
};

/* A new string, for g_free(). A name that is not mangled comes back as it is. Thread-safe. */
char *demangle(const char *symbol, enum demangle_mode mode);
