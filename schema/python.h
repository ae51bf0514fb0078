/* What BPF copies out of CPython's memory, and what it must know to find it. */
#pragma once

#include "schema/runtime_stack.h"

/*
 * Each call of the C function that evaluates bytecode runs one or more Python frames. The outermost
 * of them has an address in that call's native frame as its `frame_pointer`, and the others have 0.
 * A frame's `function` is the id that a record has given, or one of these.
 */
enum python_frame_kind {
	PYTHON_HIDDEN,	   /* the interpreter's own, which tracebacks leave out too */
	PYTHON_UNREADABLE, /* it also stands for all the outer frames of a stack that is cut */
	PYTHON_FIRST_ID,
};

/* Frames and code objects are read from their starts, up to the last field that is needed. */
#define PYTHON_OBJECT_BYTES 256
/* Holds one frame, and after it a window on the frames that lie side by side. */
#define PYTHON_FRAMES_BYTES 2048

/* What differs between versions and builds. Most members are the offsets of CPython's. */
struct python_layout {
	__u64 image; /* tells the process from its earlier self, and from others that had its pid */
	__u64 interpreters; /* the address of the head of their list */
	__u32 interpreter_next;
	__u32 interpreter_threads;
	__u16 thread_next;
	__u16 thread_id;
	__u16 thread_frame;
	__u8 has_cframes; /* before 3.13, `thread_frame` leads to a struct on the C stack */
	__u8 cframe_frame;
	__u8 has_entry_frames; /* from 3.12; before, `frame_owner` is the flag is_entry */
	__u8 frame_code;
	__u8 frame_previous;
	__u8 frame_owner;
	__u8 frame_bytes;
	__u8 code_line;
	__u8 code_version; /* 0 in 3.11, which has none */
	__u8 code_file;
	__u8 code_name;
	__u8 code_bytes;
	__u8 text_length; /* the hash and the state follow it */
	__u8 text_kind_shift;
	__u8 text_ascii; /* where the characters start */
	__u8 text_others;
	__u8 padding[2];
};
_Static_assert(sizeof(struct python_layout) == 48, "python layout");

#define PYTHON_TEXT_BYTES 512

struct python_text {
	__u32 size;
	__u32 character_size;
	__u64 words[PYTHON_TEXT_BYTES / 8 + 1];
};

/* The id is a hash of the rest, so it means the same in every process. */
struct python_record {
	__u64 id;
	__u32 line;
	__u32 padding;
	struct python_text name;
	struct python_text file;
};
_Static_assert(sizeof(struct python_record) == 48 + 2 * PYTHON_TEXT_BYTES, "python record");

/* The string that a struct python_text was read from. */
struct python_text_source {
	__u64 address;
	__u64 hash;
};

/* Too large for the BPF stack: keep it in a map, and do not share it while it is in use. */
struct python_capture {
	struct runtime_stack stack;

	/* The rest is working memory. */
	struct python_layout layout;
	__u64 thread_id;   /* in the process's own pid namespace */
	__u64 interpreter; /* the next whose threads are to be searched */
	__u64 thread;	   /* the thread state to look at next, or the one that was found */
	__u64 steps;	   /* of the search */
	__u64 frame;	   /* the next to look at */
	__u64 last_frame;
	__u64 window_start;
	__u64 window_span; /* a frame that starts less than this beyond `window_start` is in it */
	__u64 cframe;
	__u64 now;
	__u64 code; /* the last that was read */
	__u64 id;   /* its id */
	union {
		__u64 words[PYTHON_OBJECT_BYTES / 8];
		__u32 numbers[PYTHON_OBJECT_BYTES / 4];
	} object; /* the start of that code */
	union {
		__u64 words[PYTHON_FRAMES_BYTES / 8];
		__u8 bytes[PYTHON_FRAMES_BYTES];
	} frames;
	struct python_text_source name_source;
	struct python_text_source file_source;
	struct python_record record;
};
