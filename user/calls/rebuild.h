/* Turns an unwound stack into the frames that probes would have shown, had they been there. */
#pragma once

#include "user/calls/frame.h"
#include "user/plan/process_code.h"
#include "user/unwind/unwinder.h"

/*
 * Takes struct native_frame, innermost first, and returns struct frame, outermost first. Puts back
 * the functions that left by tail jumps where the code proves them, and grows the plan to follow
 * on.
 */
GArray *rebuild_frames(struct plan *plan, struct process_code *code, GArray *native,
		       bool is_main_thread);
/* The function of a native frame, or the stand-in for code that no file holds. */
struct function *native_frame_function(struct plan *plan, struct process_code *code,
				       const struct native_frame *frame);
