/*
 * Replaces whole instructions while threads may run them. A uprobe's breakpoint hides each one
 * while its other bytes change, and the first byte is written last.
 */
#pragma once

#include "user/record/stub/state.h"

/* Appends the patches that it wrote to `written`. */
void live_writes_apply(struct tracer *tracer, const struct stubbed_process *stubbed,
		       const struct patched_module *module, GPtrArray *patches, GPtrArray *written);
