/* Follows the frame pointers of the current thread, and lists V8's frames. */
#pragma once

#include V8_CPU_HEADER

#define V8_MAX_WALK_STEPS (2 * MAX_RUNTIME_FRAMES)
#define V8_MAX_FRAME_SIZE (1 << 20)
#define V8_MAX_SCAN (32 * 1024)
/* The C library starts a thread in less stack than this, and V8 takes more to reach a function. */
#define V8_START_BYTES 1024

static __always_inline bool v8_lies_above(__u64 frame, __u64 floor)
{
	return frame % 8 == 0 && frame - floor < V8_MAX_FRAME_SIZE;
}

static __always_inline bool v8_is_at_start(const struct v8_capture *c, __u64 address)
{
	return c->walk.stack_end - address < V8_START_BYTES;
}

/*
 * V8 makes an exit frame where it calls native code, with the stack pointer in the function's slot.
 */
static __always_inline bool v8_is_exit_frame(struct v8_capture *c, __u64 frame)
{
	struct v8_frame_words words;

	return v8_read_frame(c, frame, &words) &&
	       v8_frame_type(words.context) & c->layout.exit_frames &&
	       v8_lies_above(words.caller, frame + 16) && v8_lies_above(frame, words.function);
}

/*
 * The index of the next word in the buffer that might mark an exit frame. The scan's position is
 * read anew each round, or Linux 6.12 verifies the loop once for each of its values.
 */
V8_STEP int v8_find_exit_marker(struct v8_capture *c)
{
	if (!c)
		return -1;
	for (__u32 i = 0; i < V8_PIECE_BYTES / 8; i++) {
		__u64 word = c->buffer.words[i];

		if (word - 2 < 126 && c->layout.exit_frames >> word / 2 & 1 &&
		    i >= *(volatile __u64 *)&c->walk.scan_at % V8_PIECE_BYTES / 8)
			return i;
	}
	return -1;
}

/* Native libraries may not keep a frame pointer, so scan the stack for V8's last exit frame. */
static __always_inline bool v8_scan(struct v8_capture *c)
{
	__u64 at = c->walk.scan_at, block = at & -(__u64)V8_PIECE_BYTES;

	if (at - c->walk.scan_from > V8_MAX_SCAN || v8_is_at_start(c, at) ||
	    (block != c->walk.scanned_block && !v8_read(c, c->buffer.words, V8_PIECE_BYTES, block)))
		return false;
	c->walk.scanned_block = block;
	int index = v8_find_exit_marker(c);

	c->walk.scan_at = index < 0 ? block + V8_PIECE_BYTES : block + index * 8 + 8;
	if (index >= 0 && v8_is_exit_frame(c, c->walk.scan_at)) {
		c->walk.frame = c->walk.floor = c->walk.scan_at;
		c->walk.scanned_block = 0;
		c->stack.count = c->walk.certain_count;
	}
	return true;
}

/* An entry frame, where native code called V8, remembers the exit frame before it. */
static __always_inline bool v8_pass_entry(struct v8_capture *c, __u64 frame, bool follows_v8)
{
	__u64 exit = v8_word(c, frame + ARCH_V8_ENTRY_TO_EXIT);

	if (exit > frame && v8_is_exit_frame(c, exit))
		c->walk.frame = c->walk.floor = exit;
	return exit || !follows_v8;
}

static __always_inline bool v8_visit_frame(struct v8_capture *c)
{
	__u64 frame = c->walk.frame, count = c->stack.count, function = V8_STUB;
	bool follows_v8 = c->walk.last_was_v8, unbuilt = c->walk.first_is_unbuilt;
	struct v8_frame_words words;

	/*
	 * A frame pointer chain that reaches the start of the stack has passed every frame of V8's.
	 */
	if (frame != c->walk.first_frame && v8_is_at_start(c, frame))
		return false;
	c->walk.first_is_unbuilt = c->walk.last_was_v8 = false;
	if (!v8_lies_above(frame, c->walk.floor) || !v8_read_frame(c, frame, &words)) {
		c->walk.frame = 0;
		return true;
	}
	c->walk.frame = words.caller;
	c->walk.floor = frame + 16;
	if (!unbuilt)
		function = v8_frame_function(c, &words);
	if (function == V8_NO_FRAME)
		return true;
	if (count >= MAX_RUNTIME_FRAMES)
		return false;
	c->stack.frames[count] = (struct runtime_frame){ frame, function };
	c->stack.count++;
	c->walk.last_was_v8 = function != V8_UNREADABLE;
	if (function >= V8_FIRST_ID) {
		c->walk.certain_count = c->stack.count;
		c->walk.scan_from = c->walk.scan_at = frame + 16;
	}
	if (!unbuilt && v8_frame_type(words.context) & c->layout.entry_frames)
		return v8_pass_entry(c, frame, follows_v8);
	return true;
}

static long v8_walk_step(__u32 index __attribute__((unused)), void *context)
{
	struct v8_capture *c = *(struct v8_capture **)context;

	return !(c->walk.frame ? v8_visit_frame(c) : v8_scan(c));
}

static __always_inline __u64 v8_leaf_function(struct v8_capture *c, const struct v8_leaf *leaf)
{
	struct v8_frame_words words;

	if (leaf->function)
		return v8_function_id(c, leaf->function);
	if (leaf->dead_frame && v8_read_frame(c, leaf->dead_frame, &words))
		return v8_frame_function(c, &words);
	return leaf->is_lost ? V8_UNREADABLE : V8_NO_FRAME;
}

struct v8_registers {
	__u64 values[ARCH_REGISTER_COUNT];
};

V8_STEP int v8_inspect_leaf(struct v8_capture *c, const struct v8_registers *registers)
{
	struct v8_leaf leaf = {};

	if (!c || !registers)
		return 0;
	__u64 sp = registers->values[ARCH_SP], frame = registers->values[ARCH_FP];

	arch_v8_leaf(c, registers->values, &leaf);
	c->walk.frame = c->walk.first_frame = frame;
	c->walk.scanned_block = 0;
	c->walk.floor = c->walk.scan_from = c->walk.scan_at = sp;
	c->walk.certain_count = c->walk.last_was_v8 = 0;
	c->walk.first_is_unbuilt = leaf.is_unbuilt || frame + V8_FRAME_FUNCTION < sp;
	c->stack.leaf = v8_leaf_function(c, &leaf);
	return 0;
}

V8_STEP int v8_walk(struct v8_capture *c)
{
	if (c)
		v8_repeat(V8_MAX_WALK_STEPS, v8_walk_step, c);
	return 0;
}
