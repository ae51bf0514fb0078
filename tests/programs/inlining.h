/* Three levels of inlined work, for a program in C and one in C++. */
#pragma once

#include <time.h>

/* perf's addr2line misnames a C++ function that has no symbol, as GCC's static ones do not. */
#ifdef __cplusplus
#define INLINED inline __attribute__((always_inline))
#else
#define INLINED static inline __attribute__((always_inline))
#endif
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
