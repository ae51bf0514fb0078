/* Finds where a function starts in code that has neither symbols nor call frame information. */
#pragma once

#include "user/code/module.h"

/*
 * Returns the nearest address up to `address` that has a prologue, follows padding or is called
 * from nearby, or 0. Any other function counts as a part of the one before it. Probes must not rely
 * on this.
 */
uint64_t function_start_guess(struct module *module, uint64_t address);
