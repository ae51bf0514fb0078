/* One value as the user names it: argN, fpargN or retval, then /FORMAT and %LOCATION. */
#pragma once

#include "user/base/error.h"
#include "user/values/signature.h"

#define MAX_ARGUMENT_INDEX 100

enum spec_kind {
	SPEC_INTEGER,
	SPEC_FLOAT,
	SPEC_RESULT,
};

struct given_spec {
	enum spec_kind kind;
	unsigned index; /* from 1 */
	char format;
	unsigned bits; /* 0 for the CPU's word */
	const char *enum_name;
	const char *register_name;
	unsigned stack_slot; /* from 1 */
	bool from_plain_name;
};

/* Names go into `strings`. */
MUST_CHECK struct error *given_spec_parse(const char *word, GStringChunk *strings,
					  struct given_spec *spec);
/* Appends it to an array of them, or replaces the one for the same value. */
void given_spec_merge(GArray *specs, const struct given_spec *spec);
struct value_type given_spec_type(const struct given_spec *spec, const struct abi *abi);
/* Locates the value. Earlier arguments that `specs` lacks are taken to be words or doubles. */
void given_spec_place(const struct given_spec *spec, const GArray *specs, const struct abi *abi,
		      struct abi_place *place);
