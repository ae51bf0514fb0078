/* LEVEL defines one function of a chain. The count after its call keeps that from being a jump. */
#pragma once

#include "keep.h"

static volatile int total;

#define LEVEL(name, next)    \
	KEEP void name(void) \
	{                    \
		next;        \
		total++;     \
	}
