/* Finds out from a file how its CPython lays out threads, frames and code. */
#pragma once

#include "schema/python.h"
#include "user/binary/binary.h"

/* Whether the file holds an interpreter of any version. */
bool python_is_in(const struct binary *binary);
/* Fails for a version or a build that is not known. `interpreters` is the file's own address. */
MUST_CHECK struct error *python_layout_read(const struct binary *binary,
					    struct python_layout *layout);
