#pragma once

/* Keeps a function, and the calls to it, as they are written. */
#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif
