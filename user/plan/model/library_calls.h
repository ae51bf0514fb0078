/* The functions of the standard libraries that do more than return, known by their names. */
#pragma once

#include <stdbool.h>

enum callback_kind {
	CALLS_POINTERS = 1 << 0,     /* as qsort does */
	CALLS_CONSTRUCTORS = 1 << 1, /* as dlopen does */
	CALLS_DESTRUCTORS = 1 << 2,  /* as exit does */
};

/* The set of ways in which it calls functions that are not the library's. */
unsigned library_callbacks(const char *name);
/* As swapcontext does. */
bool library_switches_stacks(const char *name);
bool library_never_returns(const char *name);
