/* Turns an unwound stack into the frames that probes would have shown, had they been there. */
#pragma once

#include "user/calls/frame.h"
#include "user/plan/plan.h"

/* A frame that is on the stack. */
struct native_frame {
	uint64_t pc;	  /* inside the instruction that is running, so before a return address */
	uint64_t address; /* canonical; 0 for the outermost */
	uint64_t return_address;
};

/*
 * Takes struct native_frame, innermost first, and returns struct frame, outermost first. Puts back
 * the functions that left by tail jumps where the code proves them, and grows the plan to follow
 * on.
 */
GArray *rebuild_frames(struct plan *plan, struct memory_map *map, GArray *native,
		       bool is_main_thread);
/* The function of a native frame, or the stand-in for code that no file holds. */
struct function *native_frame_function(struct plan *plan, struct memory_map *map,
				       const struct native_frame *frame);
