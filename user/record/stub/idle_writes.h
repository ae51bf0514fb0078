/* Writes patches into code that no thread can run meanwhile. */
#pragma once

#include "user/record/stub/state.h"

struct idle_writer {
	const struct patched_module *module;
	int memory_fd;
	struct wait_board *board;
	/* Whether the code is still idle. No write follows a thread's going on. */
	bool (*is_idle)(void *context);
	void *context;
};

/*
 * Appends the patches that it wrote to `written`. It leaves out those whose bytes are no longer the
 * file's, as under another tool's breakpoint.
 */
void idle_writes_apply(const struct idle_writer *writer, GPtrArray *patches, GPtrArray *written);
