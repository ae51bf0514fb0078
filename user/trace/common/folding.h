/* The one rule by which every view leaves out a frame, and counts its time as its caller's. */
#pragma once

#include "user/filter/filter_options.h"
#include "user/trace/common/code_origin.h"

static inline bool folding_is_on(struct folding folding)
{
	return folding.runtime || folding.inlined;
}

/* `own` is the lowest origin in the frame's stack. A stack without a script has no runtime. */
static inline bool folding_drops(struct folding folding, enum code_origin own,
				 enum code_origin origin, bool is_inlined)
{
	return (folding.inlined && is_inlined) ||
	       (folding.runtime && own < ORIGIN_NATIVE && origin >= ORIGIN_NATIVE);
}
