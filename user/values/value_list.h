/* The values to read at a call or a return, and how a trace stores what was read. */
#pragma once

#include "arch/common/abi.h"

/* How the reads of one value become bytes of a payload. */
struct value_item {
	char format;
	uint8_t size;	/* in the payload; a string has its own length */
	uint8_t number; /* the N of argN or fpargN */
	bool is_signed;
	bool is_lost;
	uint8_t first_read;
	uint8_t read_count;
	/* The bytes that each read contributes. A value narrower than `size` is extended. */
	struct {
		uint8_t skip;
		uint8_t size;
	} parts[ABI_MAX_PIECES];
};

/* A function's arguments, or its result. Equal lists are one object, which struct values owns. */
struct value_list {
	unsigned id; /* counts from 1 */
	/*
	 * Arguments may be read at the call, at a tail jump or at the first instruction; a result
	 * at the return or where it lands. There may be no reads, if no value can be had.
	 */
	struct value_set reads;
	const char *spec;  /* uftrace's: "arg1/i32,arg2/s" or "retval/p" */
	const char *enums; /* a line "enum NAME {A=0,B=1}" for each that it names */
	unsigned item_count;
	const struct value_item *items;
};

struct function_values {
	const struct value_list *arguments; /* either may be NULL */
	const struct value_list *result;
	const char *enums; /* those of both, or NULL */
	/* The integers that conditions test, which are read but not recorded, or NULL. */
	const struct value_list *tested;
};

/* What one struct value_read gave. */
struct value_sample {
	bool available; /* the word could be read */
	bool text_unreadable;
	bool text_cut;
	uint16_t text_length; /* at most MAX_STRING_BYTES, without a terminator */
	uint64_t word;
	const char *text;
};

#define MAX_PAYLOAD_BYTES (MAX_VALUE_READS * (MAX_STRING_BYTES + 8))

/* uftrace's payload. An unavailable value holds its place with zeros, or an empty string. */
struct value_payload {
	uint32_t unavailable; /* bit N for the Nth value of the spec */
	uint32_t size;	      /* a multiple of 8 */
	uint8_t bytes[MAX_PAYLOAD_BYTES];
};

/* `samples` has one element for each of the list's reads; NULL makes every value unavailable. */
void value_list_encode(const struct value_list *list, const struct value_sample *samples,
		       struct value_payload *payload);
