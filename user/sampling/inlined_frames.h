/*
 * Gives the functions that a compiler inlined their frames back. Until the DWARF of a function has
 * been read, each place in it is a site frame, whose inlined frames the trace gets later.
 */
#pragma once

#include "user/trace/write/sample_writer.h"
#include "user/unwind/unwinder.h"

struct inlined_frames;

/*
 * `is_urgent` is for stacks that are used at once, and cannot be completed later. They wait for the
 * DWARF, but only briefly. `samples` must outlive the result.
 */
struct inlined_frames *inlined_frames_new(struct sample_writer *samples, bool is_urgent);
void inlined_frames_free(struct inlined_frames *inlined);

/* Starts to open the module's DWARF, ahead of its first stack. */
void inlined_frames_prepare(struct inlined_frames *inlined, struct module *module);
/* `frames` ends in the sample writer's frame for `frame`. Puts the inlined ones before that. */
void inlined_frames_expand(struct inlined_frames *inlined, const struct native_frame *frame,
			   GArray *frames);
/* Completes the site frames whose DWARF has been read. */
void inlined_frames_poll(struct inlined_frames *inlined);
/*
 * Waits for the rest, unless the user interrupts or the reading is stuck. Returns a sentence for
 * each reason why inlined frames are missing.
 */
GPtrArray *inlined_frames_finish(struct inlined_frames *inlined);
