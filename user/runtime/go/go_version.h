/* Which Go built a file, and so where its runtime keeps a goroutine. */
#pragma once

#include "user/binary/binary.h"
#include "user/code/runtime_ops.h"

/* Returns false, with a warning, if the version is not a known one. */
bool go_version_find_goroutines(const struct binary *binary, struct goroutine_access *access);
