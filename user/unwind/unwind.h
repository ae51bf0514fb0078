/* Unwinds a copy of a thread's registers and stack. */
#pragma once

#include "user/calls/rebuild.h"

struct stack_copy {
	const __u64 *registers; /* as in pt_regs */
	uint64_t address;
	GByteArray *bytes;
	int memory_fd; /* for the outer frames of a stack that was too deep to copy */
};

struct unwinder;

/* For the modules that are mapped now. NULL if there are none. */
struct unwinder *unwinder_new(const struct memory_map *map);
void unwinder_free(struct unwinder *unwinder);
/* Appends struct native_frame, innermost first. Returns whether it reached the thread's start. */
bool unwinder_walk(struct unwinder *unwinder, const struct stack_copy *copy, GArray *frames);
