/* CPython, whose frames are read from each thread's state and put among the native ones. */
#pragma once

#include "user/code/runtime_ops.h"

extern const struct runtime_ops runtime_python;
