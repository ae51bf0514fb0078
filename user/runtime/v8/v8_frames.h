/* Decides what stands in a stack for a frame of V8's. */
#pragma once

#include "user/runtime/namer/namer_ops.h"
#include "user/runtime/v8/v8_inlined.h"

struct v8_process {
	struct v8_state *state;
	__u32 pid;
	const struct binary *binary;
	struct code_map *code;
	struct sample_writer *samples;
	struct ring_buffer *records; /* which feeds `names` */
	struct v8_names *names;	     /* NULL if its layout is unknown */
	struct v8_live *live;
	struct v8_inlined *inlined; /* NULL if the layout of its code is unknown */
	uint64_t named_frames;
	uint64_t unreadable_frames;
};

/* The name_site operation, for a struct v8_process. */
size_t v8_name_site(void *process, const struct runtime_site *site,
		    uint32_t frames[MAX_FRAMES_OF_SITE]);
uint32_t v8_name_function(void *process, uint64_t id);
