/* The ways from a frame to its caller where there is no call frame information. */
#pragma once

#include "user/unwind/unwind_rule.h"

/* For the code that a signal handler returns to. */
enum unwind_step unwind_out_of_signal(const struct arch_ops *arch, struct stack_memory *memory,
				      struct frame_state *state);
/* The return address is where the call left it, and `depth` bytes were pushed since. */
enum unwind_step unwind_without_frame(const struct arch_ops *arch, struct stack_memory *memory,
				      struct frame_state *state, int depth);
enum unwind_step unwind_by_frame_pointer(const struct arch_ops *arch, struct stack_memory *memory,
					 struct frame_state *state);
/* What to keep of a return address, in a process whose highest code lies at `highest`. */
uint64_t unwind_address_mask(const struct arch_ops *arch, uint64_t highest);
