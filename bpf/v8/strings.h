/*
 * Loads V8's objects and sends their strings. This and functions.h are compiled into the tracer
 * too.
 */
#pragma once

#ifdef __bpf__
#include "bpf/v8/kernel_access.h"
#else
#include "bpf/v8/user_access.h"
#endif

#define V8_NO_TYPE 0xffff
/* V8 never moves a larger object. */
#define V8_LARGEST_MOVABLE (256 * 1024)
#define V8_MAX_TEXT_STEPS 1024
#define V8_RESOURCE_CACHED_DATA 8

static __always_inline bool v8_is_object(__u64 value)
{
	return (value & 3) == V8_HEAP_OBJECT_TAG;
}

static __always_inline __u64 v8_word(struct v8_capture *c, __u64 address)
{
	__u64 word = 0;

	v8_read(c, &word, sizeof(word), address);
	return word;
}

/* Reads a field of the object that v8_load() copied last. */
static __always_inline __u64 v8_field(const struct v8_capture *c, __u32 offset)
{
	return c->object[offset / 8 & 7];
}

static __always_inline __u32 v8_type_of_map(struct v8_capture *c, __u64 map)
{
	__u16 type;

	if (!v8_is_object(map) ||
	    !v8_read(c, &type, sizeof(type), map - V8_HEAP_OBJECT_TAG + V8_MAP_TYPE))
		return V8_NO_TYPE;
	return type;
}

/* Copies an object's first bytes. A collection leaves the new address in place of the map. */
static __always_inline bool v8_load(struct v8_capture *c, __u64 object, __u64 size)
{
	if (!v8_is_object(object) || size > sizeof(c->object))
		return false;
	c->address = object - V8_HEAP_OBJECT_TAG;
	if (!v8_read(c, c->object, size, c->address))
		return false;
	if (v8_is_object(c->object[0]))
		return true;
	c->address = c->object[0];
	return v8_read(c, c->object, size, c->address);
}

/* The object's instance type. This also loads its first two words. */
static __always_inline __u32 v8_type(struct v8_capture *c, __u64 object)
{
	return v8_load(c, object, 16) ? v8_type_of_map(c, c->object[0]) : V8_NO_TYPE;
}

static __always_inline __u32 v8_loaded_length(const struct v8_capture *c)
{
	return v8_field(c, V8_STRING_LENGTH) >> 32;
}

static __always_inline bool v8_has_text(struct v8_capture *c, __u64 value)
{
	return v8_type(c, value) < V8_FIRST_NONSTRING_TYPE && v8_loaded_length(c) > 0;
}

static __always_inline bool v8_send_record(struct v8_capture *c, __u64 extra)
{
	c->record.pid = c->pid;
	if (v8_send(c, sizeof(c->record) + extra))
		return true;
	c->ring_full = true;
	return false;
}

/* What is too long to copy here, or is not in memory, is left for the tracer to fetch. */
static __always_inline bool v8_send_piece(struct v8_capture *c)
{
	__u64 width = c->record.piece.character_size, all = c->text.left * width;
	__u64 size = all < V8_PIECE_BYTES ? all : V8_PIECE_BYTES;
	bool copied = v8_read(c, c->buffer.bytes, size, c->text.address);

	if (!copied && !c->text.immovable)
		return false;
	c->record.piece.address = c->text.address;
	c->record.piece.offset = c->text.offset;
	c->record.piece.copied = copied ? size : 0;
	c->record.piece.length = copied && all <= V8_LARGEST_MOVABLE ? size / width : c->text.left;
	c->text.address += size;
	c->text.offset += c->record.piece.length;
	c->text.left -= c->record.piece.length;
	return v8_send_record(c, copied ? size : 0);
}

static __always_inline bool v8_begin_flat(struct v8_capture *c, __u32 type, __u64 characters)
{
	__u64 width = type & V8_STRING_ONE_BYTE ? 1 : 2, length = v8_loaded_length(c);
	__u64 wanted = c->text.take ? c->text.take : length;
	__u64 room = c->text.offset < c->text.limit ? c->text.limit - c->text.offset : 0;

	if (!characters || c->text.skip + wanted > length)
		return false;
	c->record.piece.character_size = width;
	c->text.immovable = (type & V8_STRING_SHAPE_MASK) == V8_STRING_EXTERNAL ||
			    length * width > V8_LARGEST_MOVABLE;
	c->text.address = characters + c->text.skip * width;
	c->text.left = wanted < room ? wanted : room;
	c->text.string = 0;
	c->text.skip = c->text.take = 0;
	return true;
}

/*
 * Splits a ConsString. The second half goes first, because repeated appending nests in the first.
 */
static __always_inline bool v8_split_cons(struct v8_capture *c, __u64 first, __u64 second)
{
	__u64 depth = c->text.depth;

	if (v8_type(c, first) >= V8_FIRST_NONSTRING_TYPE || depth >= V8_MAX_PENDING_STRINGS)
		return false;
	c->text.pending[depth] = (struct v8_pending_string){ first, c->text.offset };
	c->text.depth++;
	c->text.offset += v8_loaded_length(c);
	c->text.string = second;
	return true;
}

static __always_inline bool v8_open_string(struct v8_capture *c)
{
	__u32 type = v8_type(c, c->text.string);

	if (type >= V8_FIRST_NONSTRING_TYPE)
		return false;
	if ((type & V8_STRING_SHAPE_MASK) == V8_STRING_SEQUENTIAL)
		return v8_begin_flat(c, type, c->address + V8_STRING_FIRST);
	__u64 first = v8_word(c, c->address + V8_STRING_FIRST);
	__u64 second = v8_word(c, c->address + V8_STRING_SECOND);

	switch (type & V8_STRING_SHAPE_MASK) {
	case V8_STRING_EXTERNAL:
		if (type & V8_STRING_UNCACHED)
			second = v8_word(c, first + V8_RESOURCE_CACHED_DATA);
		return v8_begin_flat(c, type, second);
	case V8_STRING_CONS:
		return !c->text.take && v8_split_cons(c, first, second);
	case V8_STRING_SLICED:
		c->text.skip = second >> V8_SMI_SHIFT;
		c->text.take = v8_loaded_length(c);
		break;
	case V8_STRING_THIN:
		break;
	default:
		return false;
	}
	c->text.string = first;
	return true;
}

static long v8_text_step(__u32 index __attribute__((unused)), void *context)
{
	struct v8_capture *c = *(struct v8_capture **)context;
	__u64 top = c->text.depth - 1;

	if (c->text.left)
		return !v8_send_piece(c);
	if (c->text.string)
		return !v8_open_string(c);
	if (top >= V8_MAX_PENDING_STRINGS) {
		c->text.done = true;
		return 1;
	}
	c->text.string = c->text.pending[top].string;
	c->text.offset = c->text.pending[top].offset;
	c->text.depth--;
	return 0;
}

/* Sends a string of any shape as pieces of the given kind. Returns whether they all went. */
V8_STEP int v8_send_text(struct v8_capture *c, __u64 string, __u64 id, __u32 kind)
{
	if (!c)
		return false;
	c->record.kind = kind;
	c->record.id = id;
	c->text.string = string;
	c->text.limit = kind == V8_RECORD_SOURCE ? V8_MAX_SOURCE_LENGTH : V8_MAX_NAME_LENGTH;
	c->text.offset = c->text.left = c->text.skip = c->text.take = 0;
	c->text.depth = c->text.done = 0;
	v8_repeat(V8_MAX_TEXT_STEPS, v8_text_step, c);
	return string && c->text.done;
}
