/* Turns a code object into the id of its function, and describes each when it is first seen. */
#pragma once

#ifdef __bpf__
#include "bpf/python/kernel_access.h"
#else
#include "bpf/python/user_access.h"
#endif
#include "schema/hash.h"

/* A string's state, from its kind on. The kind is the size of a character. */
#define PYTHON_TEXT_KIND 7
#define PYTHON_TEXT_COMPACT 8
#define PYTHON_TEXT_ASCII 16

/* These read a field of the code object that was loaded last. */
#define PYTHON_POINTER(c, field) ((c)->object.words[(c)->layout.field / 8])
#define PYTHON_NUMBER(c, field) ((c)->object.numbers[(c)->layout.field / 4])

PYTHON_STEP int python_read_text(struct python_capture *c, __u64 address, struct python_text *text,
				 struct python_text_source *source)
{
	struct {
		__u64 length;
		__u64 hash;
		__u64 state;
	} header;

	if (!c || !text || !source)
		return false;
	/* Neighbouring frames are often of one file. */
	if (address && address == source->address)
		return true;
	source->address = 0;
	if (!python_read(c, &header, sizeof(header), address + c->layout.text_length))
		return false;
	__u64 state = header.state >> c->layout.text_kind_shift, kind = state & PYTHON_TEXT_KIND;
	__u64 start = state & PYTHON_TEXT_ASCII ? c->layout.text_ascii : c->layout.text_others;
	__u64 size = header.length * kind, hash = kind;

	if (!(state & PYTHON_TEXT_COMPACT) || !(1 << kind & 0x16) || header.length >> 24)
		return false;
	if (size > PYTHON_TEXT_BYTES)
		size = PYTHON_TEXT_BYTES;
	text->size = size;
	text->character_size = kind;
	text->words[size / 8] = 0;
	if (!python_read(c, text->words, size, address + start))
		return false;
	for (__u32 i = 0; i < PYTHON_TEXT_BYTES / 8 && i * 8 < *(volatile __u32 *)&text->size; i++)
		hash = hash_mix(hash, text->words[i]);
	*source = (struct python_text_source){ address, hash };
	return true;
}

static __always_inline __u64 python_describe(struct python_capture *c)
{
	struct python_record *record = &c->record;

	if (!python_read_text(c, PYTHON_POINTER(c, code_name), &record->name, &c->name_source) ||
	    !python_read_text(c, PYTHON_POINTER(c, code_file), &record->file, &c->file_source))
		return PYTHON_UNREADABLE;
	record->line = PYTHON_NUMBER(c, code_line);
	record->id = hash_mix(hash_mix(hash_mix(0, record->line), c->name_source.hash),
			      c->file_source.hash);
	if (python_recall(c, record->id))
		return record->id;
	if (!python_send(c))
		return PYTHON_UNREADABLE;
	python_remember(c, record->id, record->id, true);
	return record->id;
}

/*
 * Sets `c->id`. A code object that is made in place of a freed one tends to get all the same
 * addresses, so only its version tells them apart. Without one, the names are read again and again.
 */
PYTHON_STEP int python_identify(struct python_capture *c, __u64 code)
{
	if (!c || code == c->code)
		return 0;
	c->code = code;
	c->id = PYTHON_UNREADABLE;
	if (!python_read(c, &c->object, c->layout.code_bytes, code))
		return 0;
	__u64 name = PYTHON_POINTER(c, code_name), file = PYTHON_POINTER(c, code_file);
	__u64 line = PYTHON_NUMBER(c, code_line);
	__u32 version = c->layout.code_version ? PYTHON_NUMBER(c, code_version) : 0;
	__u64 key = hash_mix(hash_mix(hash_mix(0, c->layout.image), code), line << 32 | version);

	key = hash_mix(hash_mix(key, name), file);
	/* The code that checks what __init__ returned has that name for its file too. */
	if (name && name == file && !line) {
		c->id = PYTHON_HIDDEN;
		return 0;
	}
	c->id = python_recall(c, key);
	if (c->id)
		return 0;
	c->id = python_describe(c);
	if (c->id >= PYTHON_FIRST_ID)
		python_remember(c, key, c->id, version);
	return 0;
}
