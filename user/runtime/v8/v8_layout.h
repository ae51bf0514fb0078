/* Reads the description of V8's heap that node carries in its v8dbg_* symbols. */
#pragma once

#include "schema/v8.h"
#include "user/binary/binary.h"

/*
 * Sets `*has_v8`, and fills all of `layout` but its image if that is true. Fails for a V8 whose
 * layout is not one that is understood.
 */
MUST_CHECK struct error *v8_layout_read(const struct binary *binary, bool *has_v8,
					struct v8_layout *layout);
