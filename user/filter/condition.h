/* A condition on one of a call's integer arguments, such as if:arg1>=3. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "user/base/error.h"

#define MAX_TESTED_ARGUMENT 16

enum signedness {
	SIGN_UNKNOWN, /* a whole register, which may hold a narrower value */
	SIGN_SIGNED,
	SIGN_UNSIGNED,
};

struct integer_type {
	uint8_t size; /* in bytes, or 0 for no type at all */
	uint8_t sign; /* enum signedness */
};

/* The arguments of one call, by their number less one. One without a size is not known. */
struct tested_arguments {
	struct integer_type types[MAX_TESTED_ARGUMENT];
	uint64_t bits[MAX_TESTED_ARGUMENT];
};

struct condition {
	unsigned argument;	  /* from 1 */
	struct integer_type type; /* if one is given, as in arg1/i32 */
	unsigned orders;	  /* which of less, equal and greater satisfy it */
	bool is_negative;
	uint64_t bits; /* of the number, in two's complement */
};

bool names_condition(const char *word);
MUST_CHECK struct error *condition_parse(const char *word, struct condition *out);
/* The type of a value with this letter of uftrace's. Its size is 0 unless it is an integer. */
struct integer_type integer_type_of(char format, unsigned size);
/* The argument must be known. Sets `*is_guess` if the answer depends on a type that is not. */
bool condition_holds(const struct condition *condition, const struct tested_arguments *arguments,
		     bool *is_guess);
