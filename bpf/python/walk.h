/* Finds a thread's state among CPython's, and lists its frames. */
#pragma once

#include "bpf/python/functions.h"

#define PYTHON_MAX_WALK_STEPS (3 * MAX_RUNTIME_FRAMES)
#define PYTHON_MAX_SEARCH_STEPS 4096
#define PYTHON_WINDOW_BYTES 1024
#define PYTHON_PAGE_BYTES 4096
/* This owner and those after it mean a frame that the evaluator keeps on the C stack. */
#define PYTHON_ENTRY_OWNER 3
/* From 3.14 on, a frame's reference to its code has tags in these bits. */
#define PYTHON_TAG_BITS 7ULL

static __always_inline __u64 python_word(struct python_capture *c, __u64 address)
{
	__u64 word;

	return python_read(c, &word, sizeof(word), address) ? word : 0;
}

/* Marks the last frame as the outermost of the evaluator's call that has `address` in its frame. */
static __always_inline void python_end_call(struct python_capture *c, __u64 address)
{
	__u64 last = c->stack.count - 1;

	if (last < MAX_RUNTIME_FRAMES && !c->stack.frames[last].frame_pointer)
		c->stack.frames[last].frame_pointer = address;
}

static __always_inline void python_append(struct python_capture *c, __u64 function)
{
	__u64 count = c->stack.count;

	if (count < MAX_RUNTIME_FRAMES && function != PYTHON_HIDDEN) {
		c->stack.frames[count] = (struct runtime_frame){ 0, function };
		c->stack.count++;
	}
}

/*
 * Returns where in `c->frames` the frame is, or -1. A read costs more than its bytes do, and the
 * frames of plain calls lie side by side, so one read takes the callers that are in the same page.
 */
PYTHON_STEP int python_load_frame(struct python_capture *c, __u64 frame)
{
	if (!c)
		return -1;
	__u64 below = frame % PYTHON_PAGE_BYTES, last = c->last_frame;

	c->last_frame = frame;
	if (frame - c->window_start < c->window_span)
		return PYTHON_OBJECT_BYTES + frame - c->window_start;
	if (last - frame > PYTHON_WINDOW_BYTES)
		return python_read(c, &c->frames, c->layout.frame_bytes, frame) ? 0 : -1;
	if (below > PYTHON_WINDOW_BYTES)
		below = PYTHON_WINDOW_BYTES;
	c->window_span = 0;
	if (!python_read(c, &c->frames.bytes[PYTHON_OBJECT_BYTES], below + c->layout.frame_bytes,
			 frame - below))
		return -1;
	c->window_start = frame - below;
	c->window_span = below + 1;
	return PYTHON_OBJECT_BYTES + below;
}

static __always_inline __u64 python_frame_word(const struct python_capture *c, __u64 at)
{
	return c->frames.words[at % PYTHON_FRAMES_BYTES / 8];
}

/* Leaves `c->frame` as it is if the walk cannot go on. */
static __always_inline bool python_visit_frame(struct python_capture *c)
{
	const struct python_layout *layout = &c->layout;
	__u64 frame = c->frame;
	int loaded = c->stack.count < MAX_RUNTIME_FRAMES - 1 ? python_load_frame(c, frame) : -1;

	if (loaded < 0)
		return false;
	__u64 at = loaded;
	__u8 owner = c->frames.bytes[(at + layout->frame_owner) % PYTHON_FRAMES_BYTES];

	c->frame = python_frame_word(c, at + layout->frame_previous);
	if (layout->has_entry_frames && owner >= PYTHON_ENTRY_OWNER) {
		python_end_call(c, frame);
		return true;
	}
	python_identify(c, python_frame_word(c, at + layout->frame_code) & ~PYTHON_TAG_BITS);
	python_append(c, c->id);
	if (!layout->has_entry_frames && owner) {
		python_end_call(c, c->cframe);
		c->cframe = python_word(c, c->cframe + layout->cframe_frame + 8);
	}
	return true;
}

static long python_walk_step(__u32 index __attribute__((unused)), void *context)
{
	struct python_capture *c = *(struct python_capture **)context;

	return !c->frame || !python_visit_frame(c);
}

/*
 * Lists the frames of `c->thread`, if it is this thread's, and returns whether there are any. A
 * state without frames may be another's: in 3.11 it has the id of the thread that made it at first.
 */
PYTHON_STEP int python_walk(struct python_capture *c)
{
	if (!c || python_word(c, c->thread + c->layout.thread_id) != c->thread_id)
		return false;
	c->frame = c->cframe = python_word(c, c->thread + c->layout.thread_frame);
	if (c->layout.has_cframes)
		c->frame = python_word(c, c->cframe + c->layout.cframe_frame);
	python_repeat(PYTHON_MAX_WALK_STEPS, python_walk_step, c);
	if (c->frame)
		python_append(c, PYTHON_UNREADABLE);
	return c->stack.count != 0;
}

static long python_search_step(__u32 index __attribute__((unused)), void *context)
{
	struct python_capture *c = *(struct python_capture **)context;

	c->steps++;
	if (c->thread) {
		if (python_walk(c))
			return true;
		c->thread = python_word(c, c->thread + c->layout.thread_next);
		return false;
	}
	if (!c->interpreter)
		return true;
	c->thread = python_word(c, c->interpreter + c->layout.interpreter_threads);
	c->interpreter = python_word(c, c->interpreter + c->layout.interpreter_next);
	return false;
}

/* Walks the first of all thread states that is this thread's, and leaves it in `c->thread`. */
PYTHON_STEP int python_search(struct python_capture *c)
{
	if (!c)
		return 0;
	c->steps = c->thread = 0;
	c->interpreter = python_word(c, c->layout.interpreters);
	python_repeat(PYTHON_MAX_SEARCH_STEPS, python_search_step, c);
	return 0;
}

static __always_inline void python_begin(struct python_capture *c,
					 const struct python_layout *layout, __u32 thread_id)
{
	c->layout = *layout;
	c->thread_id = thread_id;
	c->code = c->name_source.address = c->file_source.address = 0;
	c->last_frame = c->window_span = 0;
	c->id = PYTHON_UNREADABLE;
}
