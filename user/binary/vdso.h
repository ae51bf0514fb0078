/* Names functions in the vDSO. Every process of our word size has the same vDSO as we do. */
#pragma once

#include <stdint.h>

/* The C library's name for the function at this offset, for g_free(); or NULL. */
char *vdso_function_at(uint64_t offset);
