/* The functions that a trace's records have reached, each made once, with its rule. */
#pragma once

#include "user/trace/parse/symbol_file.h"

struct ruled_function {
	struct trace_function public;
	struct symbol_file *file; /* NULL if no symbol covers it */
	uint64_t offset;	  /* or with no file, its address */
	const char *symbol;
	bool forks;
	bool execs;
	/* Filled on first use. */
	GArray *value_layouts[2]; /* struct value_spec: of its entries, of its exits */
	const char *library;
};

struct function_table;
/* `filter` and `selector` must outlive the table. */
struct function_table *function_table_new(const struct filter_options *filter,
					  struct selector *selector);
void function_table_free(struct function_table *table);

/* The function that covers `offset`, or NULL. */
struct ruled_function *function_table_find(struct function_table *table, struct symbol_file *file,
					   uint64_t offset);
/* A function named by its address. `file` is the module that holds it, or NULL. */
struct ruled_function *function_table_unnamed(struct function_table *table,
					      const struct symbol_file *file, uint64_t address);
struct ruled_function *function_table_schedule(struct function_table *table, bool preempted);
struct ruled_function *function_table_wait(struct function_table *table);
/* NULL past the last. */
struct ruled_function *function_table_at(const struct function_table *table, unsigned index);
enum demangle_mode function_table_demangling(const struct function_table *table);
/* A printable copy that lasts as long as the table. */
const char *function_table_keep(struct function_table *table, const char *raw);
