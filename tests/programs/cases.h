/* The main() of a program whose first argument, NAME, chooses a function called run_NAME(). */
#pragma once

#include <string.h>

#include "keep.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

/* Those after the name. */
static char **arguments;

#define CASE(name)                \
	{                         \
#name, run_##name \
	}
#define CASES(...)                                                      \
	int main(int argc, char **argv)                                 \
	{                                                               \
		static const struct {                                   \
			const char *name;                               \
			void (*run)(void);                              \
		} cases[] = { __VA_ARGS__ };                            \
                                                                        \
		for (size_t i = 0; argc > 1 && i < COUNT(cases); i++) { \
			if (strcmp(argv[1], cases[i].name) == 0) {      \
				arguments = argv + 2;                   \
				cases[i].run();                         \
				return 0;                               \
			}                                               \
		}                                                       \
		return 2;                                               \
	}
