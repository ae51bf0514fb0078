/* --strict: an incomplete result is still printed, but the exit status becomes 3. */
#pragma once

#include "user/cli/options/config.h"

/* With --strict, notes that the result has these gaps, a set of enum gap. */
void strict_check(const struct config *config, unsigned gaps);
/* Reads the whole trace and notes its gaps, for a command that would not read it all otherwise. */
MUST_CHECK struct error *strict_check_trace(const struct config *config);
/* Call it last. Prints the noted gaps and returns `status`, or 3 in place of 0 if there are any. */
int strict_finish(int status);
