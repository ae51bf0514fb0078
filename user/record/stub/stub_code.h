/* Writes the stub of a patch, and the bytes that lead there. */
#pragma once

#include "user/record/stub/state.h"

/* More than a patch overwrites. */
#define MAX_OVERWRITTEN 256

/*
 * Writes a stub that reports the patch's rows. If the patch has a stub, that is sent on to the new
 * one. Returns false if the area is full.
 */
bool stub_code_write(const struct patched_module *module, struct patch *patch);
/* Fills in the patch's `overwritten` bytes. */
void stub_code_lead_in(const struct patched_module *module, const struct patch *patch,
		       uint8_t *bytes);
/* The jump at the island of a PATCH_NEAR_JUMP. */
void stub_code_island(const struct patched_module *module, const struct patch *patch,
		      uint8_t *bytes);
