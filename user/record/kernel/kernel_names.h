/* The names of the running kernel's functions, types and fields, from its BTF. */
#pragma once

#include <stdbool.h>

/* False too if the kernel has no BTF. */
bool kernel_has_name(const char *name);
