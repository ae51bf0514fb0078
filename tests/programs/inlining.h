/* Three levels of inlined work, for a program in C and one in C++. */
#pragma once

#include <time.h>

#define INLINED static inline __attribute__((always_inline))
#define REAL __attribute__((noinline))

static volatile unsigned sink;

/* A macro, so that the time is the function's own. */
#define WORK(rounds)                                     \
	for (unsigned step = 0; step < (rounds); step++) \
	sink = sink * 31 + step

INLINED void rotate(unsigned rounds)
{
	WORK(rounds);
}

INLINED void mix(unsigned rounds)
{
	WORK(rounds);
	rotate(2 * rounds);
}

static inline int has_run_for(long milliseconds)
{
	return clock() >= milliseconds * (CLOCKS_PER_SEC / 1000);
}
