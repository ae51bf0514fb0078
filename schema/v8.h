/* What BPF copies out of V8's heap, and what it must know to find it. */
#pragma once

#include "schema/runtime_stack.h"

/* What a struct runtime_frame holds, if not the id that a record has given to a function. */
enum v8_frame_kind {
	V8_NO_FRAME,
	V8_UNREADABLE,
	V8_STUB, /* V8's own code, working for its caller */
	V8_REGEXP,
	V8_WASM,
	V8_FIRST_ID,
};

/* What all supported versions share. A binary whose metadata disagrees is refused. */
enum {
	V8_HEAP_OBJECT_TAG = 1,
	V8_SMI_SHIFT = 32,
	V8_MAP_TYPE = 12,
	V8_FRAME_CONTEXT = -8,
	V8_FRAME_FUNCTION = -16,

	V8_FIRST_NONSTRING_TYPE = 128,
	V8_STRING_SHAPE_MASK = 7,
	V8_STRING_SEQUENTIAL = 0,
	V8_STRING_CONS = 1,
	V8_STRING_EXTERNAL = 2,
	V8_STRING_SLICED = 3,
	V8_STRING_THIN = 5,
	V8_STRING_ONE_BYTE = 8,
	V8_STRING_UNCACHED = 16,
	V8_STRING_LENGTH = 12,
	V8_STRING_FIRST = 16,  /* characters, first half, parent, actual string or resource */
	V8_STRING_SECOND = 24, /* second half, offset in the parent or external characters */

	V8_SCRIPT_SOURCE = 8,
	V8_SCRIPT_NAME = 16,
	V8_SCRIPT_LINE_OFFSET = 24,
	V8_SCRIPT_LINE_ENDS = 56,
	V8_SCRIPT_ID = 64,
	V8_SCOPE_LOCAL_COUNT_SLOT = 2,
};

/* What differs between versions. */
struct v8_layout {
	__u64 image; /* tells the process from its earlier self, and from others that had its pid */
	/* Sets of frame types. */
	__u64 entry_frames;
	__u64 exit_frames;
	__u64 regexp_frames;
	__u64 wasm_frames;
	__u16 function_type;
	__u16 shared_type;
	__u16 script_type;
	__u16 scope_type;
	__u16 debug_info_type;
	__u16 oddball_type;
	/* Offsets. */
	__u16 function_shared;
	__u16 shared_name;
	__u16 shared_script;
	__u16 shared_flags;
	__u16 script_source_url;
	__u16 scope_first_local_slot;
};
_Static_assert(sizeof(struct v8_layout) == 64, "v8 layout");

/* The pieces of a function's or script's texts come first, and then the record that ends it. */
enum v8_record_kind {
	V8_RECORD_NAME,
	V8_RECORD_SOURCE,
	V8_RECORD_SCRIPT,
	V8_RECORD_FUNCTION,
};

#define V8_KNOWN_SLOTS 32768
#define V8_PIECE_BYTES 2048
#define V8_MAX_NAME_LENGTH 1024
#define V8_MAX_SOURCE_LENGTH (1 << 27)

struct v8_record {
	__u32 kind;
	__u32 pid;
	__u64 id;
	union {
		/* `copied` bytes follow. If that is not all, the piece lies where nothing moves. */
		struct {
			__u64 address;
			__u32 offset; /* in characters, as is the length */
			__u32 length;
			__u32 character_size;
			__u32 copied;
		} piece;
		struct {
			__s32 line_offset;
			__u32 has_source;
		} script;
		struct {
			__u64 script; /* 0 for a built-in function */
			__u32 position;
			__u32 thread; /* as the ids count it */
		} function;
	};
};
_Static_assert(sizeof(struct v8_record) == 40, "v8 record");

#define V8_MAX_PENDING_STRINGS 16

struct v8_pending_string {
	__u64 string;
	__u64 offset;
};

/* Too large for the BPF stack: keep it in a map, and do not share it while it is in use. */
struct v8_capture {
	struct runtime_stack stack;

	/* The rest is working memory. */
	struct v8_layout layout;
	__u32 pid;
	__u32 thread;
	__u64 function_map; /* the last map that proved to be a function's */
	__u64 script;	    /* the last that was read */
	__u64 script_number;
	__u64 object[8]; /* the start of the object that was loaded last */
	__u64 address;	 /* where it is now */
	__u64 found;	 /* the id of the function that was looked for last */
	__u32 ring_full;
	__u32 padding;

	struct {
		__u64 frame;	 /* the next to look at, or 0 while scanning */
		__u64 floor;	 /* the next frame must lie above this */
		__u64 scan_from; /* the end of the last frame that was certainly V8's */
		__u64 scan_at;
		__u64 scanned_block; /* the one in the buffer, or 0 */
		__u64 first_frame;   /* the register at the start, which may be no frame */
		__u64 stack_end;     /* 0 if it is unknown */
		__u32 certain_count;
		__u16 first_is_unbuilt;
		__u16 last_was_v8;
	} walk;
	struct {
		__u64 string;  /* the next to look at, or 0 */
		__u64 address; /* of the characters being sent */
		__u32 offset;  /* of either in the whole text */
		__u32 left;
		__u32 limit;
		__u32 skip; /* with `take`, the part of a slice's parent */
		__u32 take;
		__u32 immovable;
		__u32 depth;
		__u32 done;
		struct v8_pending_string pending[V8_MAX_PENDING_STRINGS];
	} text;
	struct v8_record record;
	union {
		__u8 bytes[V8_PIECE_BYTES];
		__u32 instructions[V8_PIECE_BYTES / 4];
		__u64 words[V8_PIECE_BYTES / 8];
	} buffer;
};
