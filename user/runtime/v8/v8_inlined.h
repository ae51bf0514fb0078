/*
 * Gives back the frames of the functions that V8 inlined, for one process. The tracer reads each
 * piece of code when a stack first leads there, so a sample costs the target nothing more.
 */
#pragma once

#include "user/runtime/v8/v8_code.h"

/* What these point to must outlive the result. */
struct v8_inlined_options {
	int pid;
	const struct v8_code_layout *layout;
	struct v8_live *live;
	struct v8_names *names;
	struct sample_writer *samples;
};

struct v8_inlined;

struct v8_inlined *v8_inlined_new(const struct v8_inlined_options *options);
/* It warns if much of the code could not be read. */
void v8_inlined_free(struct v8_inlined *inlined);

/*
 * `pc` lies in generated code, in a frame of the function with this id. Sets the sample writer's
 * frames for what is inlined there, innermost first, and returns how many.
 */
size_t v8_inlined_frames(struct v8_inlined *inlined, uint64_t pc, uint64_t function,
			 uint32_t *frames, size_t room);
