/* How every command that records ends. */
#pragma once

#include "user/base/error.h"
#include "user/record/outcome/outcome.h"

/* Prints `outcome`, which may be NULL, unless `err` came before anything was recorded. Says if it
 * did. */
bool print_summary(const struct outcome *outcome, bool nop, const struct error *err);
