/* Go's runtime, which is linked into each of its programs. */
#pragma once

#include "user/code/runtime_ops.h"

extern const struct runtime_ops runtime_go;
