/* Where BPF finds a call's arguments or its result. */
#pragma once

#include <linux/types.h>

#define MAX_VALUE_READS 24
#define MAX_STRING_BYTES 96
#define MAX_VALUE_SETS 0xffff

enum value_source {
	VALUE_IN_REGISTER,	 /* `number` indexes pt_regs */
	VALUE_IN_FLOAT_REGISTER, /* the low 8 bytes of xmmN, vN or dN */
	VALUE_ON_STACK,		 /* 8 bytes, `offset` above the callee's canonical frame address */
	VALUE_ON_CALLEE_STACK,	 /* the same slot from a call site: above the stack pointer */
	/* For these two the word that is sent is the id of a JavaScript function. */
	VALUE_V8_HANDLE,  /* the register plus `offset` points to the function */
	VALUE_V8_HANDLER, /* it holds a promise's handler; `offset` holds two types of async object
			   */
};

enum value_follow {
	FOLLOW_NOTHING,
	FOLLOW_C_STRING,   /* the word points to the text */
	FOLLOW_STD_STRING, /* it points to a libstdc++ string: a pointer to the text and a length */
};

/* One read of a word, and perhaps of the string that it points to. A wider value takes several. */
struct value_read {
	__u8 source;
	__u8 number;
	__u8 follow;
	__u8 padding;
	__s32 offset;
};
_Static_assert(sizeof(struct value_read) == 8, "value read");

struct value_set {
	__u32 count;
	__u16 has_floats;
	__u16 has_counters; /* the hit reads those of the read= trigger too */
	struct value_read reads[MAX_VALUE_READS];
};
_Static_assert(sizeof(struct value_set) == 8 + 8 * MAX_VALUE_READS, "value set");
