/*
 * Results that are printed and still fail the command: an incomplete one with --strict, whose
 * status is 3, and a regression with --diff-threshold, whose status is 4.
 */
#pragma once

#include "user/cli/options/config.h"

/* With --strict, notes that the result has these gaps, a set of enum gap. */
void strict_check(const struct config *config, unsigned gaps);
/* Reads the whole trace and notes its gaps, for a command that would not read it all otherwise. */
MUST_CHECK struct error *strict_check_trace(const struct config *config);
void strict_note_regression(void);
/* Call it last. Prints the noted gaps and returns `status`, or 4 or else 3 in place of 0. */
int strict_finish(int status);
