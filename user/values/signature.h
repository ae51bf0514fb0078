/* A function's types, from whichever source knows them. */
#pragma once

#include "arch/common/abi.h"

/* Formats are uftrace's letters. */
#define FORMAT_UNKNOWN '\0'
#define FORMAT_VOID 'v'
#define FORMAT_STRUCT 't'

struct value_type {
	struct abi_type abi;
	char format;
	bool is_signed;
	const char *name;	/* of an enum or a struct */
	const char *definition; /* of an enum */
};

struct parameter {
	struct value_type type;
	bool is_lost; /* the compiler does not pass it, or not where the convention says */
};

struct signature {
	struct value_type result; /* even if unknown, it tells of a hidden pointer */
	bool is_variadic;
	bool is_cut; /* a parameter was left out, so the places of later ones are not known */
	bool arguments_changed; /* by the compiler, from those of the source */
	bool result_changed;
	unsigned count; /* the leading parameters whose places are certain */
	struct parameter parameters[MAX_VALUE_READS];
};

static inline struct value_type scalar_type(char format, unsigned size)
{
	return (struct value_type){ .abi = abi_scalar(format == 'f' ? ABI_FLOAT : ABI_INTEGER,
						      size),
				    .format = format,
				    .is_signed = format == 'i' };
}

/* libstdc++'s std::string, passed by value. */
static inline struct value_type std_string_type(void)
{
	return (struct value_type){ .abi.class = ABI_NONTRIVIAL, .format = 'S' };
}

static inline void signature_clear(struct signature *signature)
{
	__builtin_memset(signature, 0, offsetof(struct signature, parameters));
}

/* Returns false, as all later calls then do, if the type is unknown or there is no room. */
static inline bool signature_add(struct signature *signature, const struct value_type *type)
{
	signature->is_cut |= type->format == FORMAT_UNKNOWN || type->format == FORMAT_VOID ||
			     signature->count == MAX_VALUE_READS;
	if (!signature->is_cut)
		signature->parameters[signature->count++] = (struct parameter){ .type = *type };
	return !signature->is_cut;
}
