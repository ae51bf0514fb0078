/* Finds a module's global and static variables by name. */
#pragma once

#include "user/code/module.h"

struct variable {
	uint64_t address; /* as linked */
	uint64_t size;
	unsigned matches; /* 0 if there is none. A global hides the statics of its name. */
	bool is_thread_local;
};

/* A C++ or Rust name may be mangled or not. */
struct variable module_find_variable(struct module *module, const char *name);
