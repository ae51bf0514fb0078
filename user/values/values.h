/* Decides which arguments and results to read at each function. */
#pragma once

#include "user/binary/debug/debug_units.h"
#include "user/filter/filter_options.h"
#include "user/values/value_list.h"

struct values;
/* Compiles -A, -R, -a and the values in -T and -F. Unless a condition needs some, sets `*out` to
 * NULL if none are wanted. */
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
	unsigned tested; /* the arguments that conditions need: bit 0 is arg1 */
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
