/*
 * Works out which arguments and return values were recorded for a function. A payload has no tags
 * and no length, so this must apply the specs exactly as the recorder did.
 */
#pragma once

#include "user/trace/symbols/function_table.h"

struct enum_constant {
	const char *name;
	int64_t value;
};

struct value_spec {
	char format;		 /* uftrace's letter: d, i, u, o, x, p, c, s, S, f, e or t */
	unsigned size;		 /* bytes; a string has its own length */
	unsigned argument;	 /* the N of argN, or 0 */
	const char *type;	 /* the name of an enum or a struct */
	const GArray *constants; /* struct enum_constant, largest first; NULL if not defined */
	const char *place;	 /* a later spec for the same place replaces this one */
	bool from_plain_name;
};

struct value_specs;
struct value_specs *value_specs_new(const struct trace_header *header);
void value_specs_free(struct value_specs *specs);

/* The struct value_spec of the function's entries or exits. Empty if there are none. */
const GArray *value_specs_layout(struct value_specs *specs, struct resolved_function *function,
				 bool exit);
