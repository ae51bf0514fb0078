/* Shortens a sampled stack to the user's own code, and what that code called. */
#pragma once

#include "user/trace/common/code_origin.h"
#include "user/trace/read/sample_stack.h"

/* A sampled function, or a name such as "[express]" for frames that are folded. */
struct sampled_function {
	struct trace_function function; /* a FUNCTION_SAMPLED; these have indexes of their own */
	const char *symbol;		/* without the script */
	enum code_origin origin;
	bool is_opaque; /* no probe can be placed in it */
	bool is_kernel;
	bool is_inlined_code;
};

static inline const struct sampled_function *
sampled_function_of(const struct trace_function *function)
{
	return (const struct sampled_function *)function;
}

#define OWN_FRAMES_MAX 128

/* It owns the functions that it gives out. */
struct own_frames;
/* The selector sets each function's rule, and must outlive it. */
struct own_frames *own_frames_new(struct selector *selector);
void own_frames_free(struct own_frames *own);

const struct sampled_function *own_frames_function(struct own_frames *own,
						   const struct sample_frame *frame);
/* The function that stands for "[NAME]". */
const struct sampled_function *own_frames_group(struct own_frames *own, const char *name,
						enum code_origin origin);
/* Returns NULL past the last function given out so far. */
const struct sampled_function *own_frames_at(const struct own_frames *own, unsigned index);

/* Both lists start with the outermost frame. Returns the length of `folded`. */
unsigned own_frames_fold(struct own_frames *own, const struct sampled_function *const *frames,
			 unsigned count, const struct sampled_function *folded[OWN_FRAMES_MAX]);
