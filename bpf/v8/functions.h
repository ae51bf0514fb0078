/*
 * Turns a frame into the id of its function, and describes each function when it is first seen. An
 * id covers the addresses involved, so one that moves gets a new id and none is ever stale.
 */
#pragma once

#include "bpf/v8/strings.h"
#include "schema/hash.h"

/* Constructors of various kinds follow the plain function's type. */
#define V8_FUNCTION_TYPE_COUNT 17
/* node's v8dbg_ symbols do not give these. */
#define V8_DEBUG_INFO_SCRIPT 24
#define V8_SCOPE_OLD_FIRST_LOCAL_SLOT 3
#define V8_SCOPE_NEW_POSITION_SLOT 3
#define V8_SCOPE_MAX_INLINED_NAMES 75
#define V8_SCOPE_HAS_CLASS_VARIABLE (1 << 10)
#define V8_SCOPE_HAS_NAME (3 << 12)
#define V8_SCOPE_HAS_INFERRED_NAME (1 << 14)

static __always_inline __u64 v8_script_id(struct v8_capture *c, __u64 script)
{
	if (script != c->script) {
		c->script = script;
		c->script_number = v8_word(c, script - V8_HEAP_OBJECT_TAG + V8_SCRIPT_ID);
	}
	/* Each thread has a V8 of its own, which numbers its scripts from the start. */
	return hash_mix(hash_mix(hash_mix(c->layout.image, c->thread), script), c->script_number);
}

static __always_inline bool v8_is_known(struct v8_capture *c, __u64 id)
{
	const __u64 *slot = v8_known_slot(c, id);

	return slot && *slot == id;
}

static __always_inline bool v8_introduce(struct v8_capture *c, __u32 kind, __u64 id)
{
	__u64 *slot = v8_known_slot(c, id);

	c->record.kind = kind;
	c->record.id = id;
	c->record.function.thread = c->thread;
	if (!slot || !v8_send_record(c, 0))
		return false;
	*slot = id;
	return true;
}

/* V8 computes line ends only on demand, so the tracer counts the lines of the source. */
static __always_inline bool v8_describe_script(struct v8_capture *c, __u64 script, __u64 id)
{
	__u64 name = v8_word(c, script + V8_SCRIPT_NAME);

	if (!v8_has_text(c, name))
		name = v8_word(c, script + c->layout.script_source_url);
	if (v8_has_text(c, name) && !v8_send_text(c, name, id, V8_RECORD_NAME))
		return false;
	bool has_source =
		v8_send_text(c, v8_word(c, script + V8_SCRIPT_SOURCE), id, V8_RECORD_SOURCE);

	c->record.script.has_source = has_source;
	c->record.script.line_offset = v8_word(c, script + V8_SCRIPT_LINE_OFFSET) >> V8_SMI_SHIFT;
	return !c->ring_full && v8_introduce(c, V8_RECORD_SCRIPT, id);
}

static __always_inline __u64 v8_slot(struct v8_capture *c, __u64 scope, __u64 slot)
{
	return v8_word(c, scope + 8 + slot * 8);
}

/* Sends a compiled function's name, and returns where its source starts, or -1. */
static __always_inline int v8_describe_scope(struct v8_capture *c, __u64 scope_info, __u64 id)
{
	if (v8_type(c, scope_info) != c->layout.scope_type)
		return -1;
	/* The flags are a small integer in some versions and a plain one in others. */
	__u32 flags = c->object[1] | c->object[1] >> V8_SMI_SHIFT;
	__u64 scope = c->address, name = 0;
	__u64 locals = v8_slot(c, scope, V8_SCOPE_LOCAL_COUNT_SLOT) >> V8_SMI_SHIFT;
	__u64 slot = c->layout.scope_first_local_slot + locals +
		     (locals < V8_SCOPE_MAX_INLINED_NAMES ? locals : 1) +
		     !!(flags & V8_SCOPE_HAS_CLASS_VARIABLE);

	if (flags & V8_SCOPE_HAS_NAME) {
		name = v8_slot(c, scope, slot);
		if ((name && v8_type(c, name) >= V8_FIRST_NONSTRING_TYPE) ||
		    (__u32)v8_slot(c, scope, slot + 1))
			return -1;
		slot += 2;
	}
	if (flags & V8_SCOPE_HAS_INFERRED_NAME) {
		if (!v8_has_text(c, name))
			name = v8_slot(c, scope, slot);
		slot++;
	}
	if (c->layout.scope_first_local_slot != V8_SCOPE_OLD_FIRST_LOCAL_SLOT)
		slot = V8_SCOPE_NEW_POSITION_SLOT;
	__s64 start = v8_slot(c, scope, slot), end = v8_slot(c, scope, slot + 1);

	if ((__u32)(start | end) || start > end)
		return -1;
	if (v8_has_text(c, name) && !v8_send_text(c, name, id, V8_RECORD_NAME))
		return -1;
	/* The function that is wrapped around a module starts before its source. */
	return start < 0 ? 0 : start >> V8_SMI_SHIFT;
}

V8_STEP int v8_describe(struct v8_capture *c, __u64 name, __u64 script, __u64 id, __u32 top_level)
{
	if (!c)
		return false;
	__u32 type = v8_type(c, script);
	__u64 script_id = 0;
	int position = 0;

	if (type == c->layout.debug_info_type) {
		script = v8_word(c, c->address + V8_DEBUG_INFO_SCRIPT);
		type = v8_type(c, script);
	}
	if (type == c->layout.script_type) {
		__u64 address = c->address;

		script_id = v8_script_id(c, script);
		if (!v8_is_known(c, script_id) && !v8_describe_script(c, address, script_id))
			return false;
		if (!top_level)
			position = v8_describe_scope(c, name, id);
		if (position < 0 || (top_level && v8_type(c, name) != c->layout.scope_type))
			return false;
	} else if (type != c->layout.oddball_type || !v8_send_text(c, name, id, V8_RECORD_NAME)) {
		return false;
	}
	c->record.function.script = script_id;
	c->record.function.position = position;
	return v8_introduce(c, V8_RECORD_FUNCTION, id);
}

static __always_inline bool v8_find_shared_info(struct v8_capture *c, __u64 shared_info)
{
	if (!v8_load(c, shared_info, c->layout.shared_flags + 8))
		return false;
	__u64 name = v8_field(c, c->layout.shared_name);
	__u64 script = v8_field(c, c->layout.shared_script);
	/* The function's number in its script is the field after the flags. */
	__u32 literal = v8_field(c, c->layout.shared_flags) >> 32;
	__u64 id = hash_mix(hash_mix(hash_mix(v8_script_id(c, script), c->address), name), literal);

	c->found = id;
	return id >= V8_FIRST_ID &&
	       (v8_is_known(c, id) || (v8_type_of_map(c, c->object[0]) == c->layout.shared_type &&
				       v8_describe(c, name, script, id, literal == 0)));
}

/* A known function takes three or four reads. The verifier lets a step return only an int. */
V8_STEP int v8_find_function(struct v8_capture *c, __u64 function)
{
	if (!c || !v8_load(c, function, c->layout.function_shared + 8))
		return false;
	if (c->object[0] != c->function_map) {
		if (v8_type_of_map(c, c->object[0]) - c->layout.function_type >=
		    V8_FUNCTION_TYPE_COUNT)
			return false;
		c->function_map = c->object[0];
	}
	return v8_find_shared_info(c, v8_field(c, c->layout.function_shared));
}

static __always_inline __u64 v8_function_id(struct v8_capture *c, __u64 function)
{
	return v8_find_function(c, function) ? c->found : V8_UNREADABLE;
}

/* The four words around a frame pointer. */
struct v8_frame_words {
	__u64 function;
	__u64 context; /* or the frame's type, doubled */
	__u64 caller;
	__u64 return_address;
};

static __always_inline bool v8_read_frame(struct v8_capture *c, __u64 frame,
					  struct v8_frame_words *words)
{
	return v8_read(c, words, sizeof(*words), frame + V8_FRAME_FUNCTION);
}

/*
 * The frame's type as a one-bit set, from its context slot. It is empty if the frame has no type.
 */
static __always_inline __u64 v8_frame_type(__u64 context)
{
	return context & ~0x7eULL || !context ? 0 : 1ULL << context / 2;
}

/* A function id or an enum v8_frame_kind. Any answer may be given for a frame that is not V8's. */
static __always_inline __u64 v8_frame_function(struct v8_capture *c,
					       const struct v8_frame_words *words)
{
	__u64 type = v8_frame_type(words->context);

	if (type & c->layout.regexp_frames)
		return V8_REGEXP;
	if (type)
		return type & c->layout.wasm_frames ? V8_WASM : V8_STUB;
	if (!v8_is_object(words->context))
		return V8_NO_FRAME;
	if (v8_is_object(words->function) && v8_find_function(c, words->function))
		return c->found;
	/* Before they had a type, the frames of regular expressions began with the subject. */
	if (!c->layout.regexp_frames && v8_type(c, words->context) < V8_FIRST_NONSTRING_TYPE)
		return V8_REGEXP;
	return V8_UNREADABLE;
}

static __always_inline void v8_begin(struct v8_capture *c, const struct v8_layout *layout,
				     __u32 pid, __u32 thread)
{
	c->layout = *layout;
	c->pid = pid;
	c->thread = thread;
	c->function_map = c->script = c->script_number = 0;
	c->ring_full = false;
}
