/* Which arguments and results to read at each function, and how a trace stores them. */
#pragma once

#include "schema/values.h"
#include "user/binary/debug/debug_units.h"
#include "user/filter/filter_options.h"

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
};

struct values;
/* Compiles -A, -R, -a and the values that -T and -F name. Sets `*out` to NULL if none are wanted.
 */
MUST_CHECK struct error *values_new(const struct filter_options *options, struct values **out);
void values_free(struct values *values);
DEFINE_AUTO(values)
/* Whether any function may have a result to read. Accepts NULL. */
bool values_want_results(const struct values *values);
/* Says which patterns have matched no function that was asked about. Accepts NULL. */
void values_report_unmatched(const struct values *values);

struct module_values;
/* Reads nothing yet. The arguments must outlive the result. */
struct module_values *module_values_new(struct values *values, const struct binary *binary,
					const struct symtab *symtab, struct debug_units *units);
void module_values_free(struct module_values *module);
DEFINE_AUTO(module_values)

struct value_query {
	const char *symbol; /* mangled */
	bool is_import;
	/*
	 * Where its code starts, and in which module. For an import that is another module, or NULL
	 * if the definition is not known; otherwise `defined_in` is ignored.
	 */
	uint64_t address;
	struct module_values *defined_in;
};

/* NULL if there is nothing to read. Valid until values_free(). Not cached: ask once a function. */
const struct function_values *module_values_find(struct module_values *module,
						 const struct value_query *query);

/* What one struct value_read gave. */
struct value_sample {
	bool available; /* the word is */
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
