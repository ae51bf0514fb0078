/* The language runtimes that bputrace knows. */
#pragma once

#include "user/code/runtime_ops.h"

/* Ends with NULL. */
extern const struct runtime_ops *const runtimes[];
