/* An argument or a return value, for those who compute with it and do not just show it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum typed_value_type {
	TYPE_SIGNED,
	TYPE_UNSIGNED,
	TYPE_POINTER,
	TYPE_ENUM,
	TYPE_FLOAT,
	TYPE_CHAR,
	TYPE_STRING,
	TYPE_STRUCT,
	TYPE_UNAVAILABLE, /* the recorder could not read it */
};

struct typed_value {
	enum typed_value_type type;
	size_t size;	 /* of a number, or of `bytes` without their terminator */
	uint64_t bits;	 /* of an integer, a pointer or an enum, as they were recorded */
	int64_t integer; /* what they mean for TYPE_SIGNED and TYPE_ENUM */
	double real;
	/* A character, a string or the name of a struct; not printable. NULL for a null pointer. */
	char *bytes;
	char *text; /* as replay shows it */
};

/* `size` is from 1 to 8 bytes. */
static inline int64_t sign_extend(uint64_t value, unsigned size)
{
	unsigned spare_bits = 64 - 8 * size;

	return (int64_t)(value << spare_bits) >> spare_bits;
}
