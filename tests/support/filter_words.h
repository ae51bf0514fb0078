/* Filter options from a few words, for tests that do not go through the command line. */
#pragma once

#include "user/filter/filter_options.h"

/* "F:main N:helper T:f@depth=2": each word is an option's letter, a colon and its pattern. */
GArray *filter_specs_from(const char *words);
