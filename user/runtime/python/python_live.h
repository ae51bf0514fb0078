/* Reads the frames of a thread that sleeps, so that no BPF program has run in it. */
#pragma once

#include "user/runtime/python/python_names.h"

/* Describes the functions to `names`. The stack is empty without the right to read the process. */
void python_live_stack(int tid, const struct python_layout *layout, struct python_names *names,
		       struct runtime_stack *stack);
