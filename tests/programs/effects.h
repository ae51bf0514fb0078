/* For programs whose call tree must be the same at every level of optimisation. */
#pragma once

#include "keep.h"

static volatile long effects;

/* After a call, it keeps that call from becoming a jump. */
#define EFFECT() (effects = effects + 1)
#define LEAF(name)                  \
	static KEEP void name(void) \
	{                           \
		EFFECT();           \
	}
