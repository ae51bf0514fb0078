/* What each CPU's header finds out from the instructions around the pc. */
#pragma once

#include ARCH_BPF_HEADER
#include "bpf/v8/functions.h"

/* Where the running code keeps its function, if not in the frame that the frame pointer names. */
struct v8_leaf {
	__u64 function;	  /* in a prologue */
	__u64 dead_frame; /* in an epilogue; what lies below the stack pointer is still there */
	bool is_lost;	  /* in an epilogue, and nothing tells where the frame was */
	bool is_unbuilt;  /* the frame pointer names slots that are not written yet */
};
