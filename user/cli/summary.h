/* The summary with which every recording command ends. */
#pragma once

#include "user/base/error.h"
#include "user/record/outcome/outcome.h"

/*
 * Prints `outcome`, unless it is NULL or `err` came before anything was recorded. Returns whether
 * it printed.
 */
bool print_summary(const struct outcome *outcome, bool nop, const struct error *err);
