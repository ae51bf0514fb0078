/* Writes the stub of a patch, and the bytes that lead there. */
#pragma once

#include "user/record/stub/state.h"

/* More than a patch overwrites. */
#define MAX_OVERWRITTEN 256

/* These return false if the area is full. The first writes a stub that reports the patch's rows. */
bool stub_code_write(const struct patched_module *module, struct patch *patch);
/* Has a stub report one more, even in a thread that is waiting in it. */
bool stub_code_add(const struct patched_module *module, const struct patch *patch,
		   const struct stub_row *row);
/* Fills in the patch's `overwritten` bytes. */
void stub_code_lead_in(const struct patched_module *module, const struct patch *patch,
		       uint8_t *bytes);
/* The jump at the island of a PATCH_NEAR_JUMP. */
void stub_code_island(const struct patched_module *module, const struct patch *patch,
		      uint8_t *bytes);
