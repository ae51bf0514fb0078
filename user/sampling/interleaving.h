/* Puts an interpreter's frames in place of the native frames that evaluate them. */
#pragma once

#include "user/runtime/frame_namers.h"
#include "user/unwind/unwinder.h"

/* The state for one stack, whose native frames are then passed in from the innermost on. */
struct interleaving {
	struct interpreted_frame frames[MAX_RUNTIME_FRAMES];
	size_t count;
	size_t next;
};

/* `captured` is as in struct runtime_site. */
void interleaving_begin(struct interleaving *state, struct frame_namers *runtimes, int pid, int tid,
			const struct runtime_stack *captured, const struct unwound_stack *native);
/* Appends the frames that run within `frame` to `names`. Returns whether they take its place. */
bool interleaving_add(struct interleaving *state, const struct native_frame *frame, GArray *names);
/* Appends those that lie beyond the end of a broken native stack. */
void interleaving_end(struct interleaving *state, GArray *names);
