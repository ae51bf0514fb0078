/* --strict: an incomplete result is printed as ever, and has an exit status of its own. */
#pragma once

#include "user/cli/options/config.h"

/* With --strict, notes that the result has these gaps, a set of enum gap. */
void strict_check(const struct config *config, unsigned gaps);
/* The same for a command that does not read each call and sample anyway. It reads them now. */
MUST_CHECK struct error *strict_check_trace(const struct config *config);
/* Call it last. Says what was noted, and returns `status` unless that would claim success. */
int strict_finish(int status);
