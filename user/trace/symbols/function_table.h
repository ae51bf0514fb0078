/* The modules of all sessions, and the functions that records have referred to, each made once. */
#pragma once

#include "user/trace/parse/header.h"
#include "user/trace/symbols/namesakes.h"

struct function_table {
	struct trace_files *files;
	const struct trace_header *header;
	const struct filter_options *filter;
	struct selector *selector;
	char *other_directory; /* of --with-syms, or NULL */
	bool may_change;       /* a recorder is still adding to the files */
	GPtrArray *modules;    /* struct symbol_file */
	GHashTable *modules_by_identity;
	GPtrArray *functions; /* struct resolved_function, by index */
	GHashTable *unnamed;  /* by address */
	GHashTable *spans;    /* by label */
	struct resolved_function *pseudo[FUNCTION_WAIT + 1]; /* by kind */
	struct namesakes *namesakes;
	GStringChunk *strings;
};

/* All arguments but the last must outlive the table. */
struct function_table *function_table_new(struct trace_files *files,
					  const struct trace_header *header,
					  const struct filter_options *filter,
					  struct selector *selector, const char *other_directory);
void function_table_free(struct function_table *table);

/* Returns the module with this path and build id, which may be NULL. Adds it if it is new. */
struct symbol_file *function_table_module(struct function_table *table, const char *path,
					  const char *build_id);
/* Returns the function of one of the file's symbols. Its rule comes from the filter. */
struct resolved_function *function_table_find(struct function_table *table,
					      struct symbol_file *file,
					      const struct trace_symbol *symbol);
/* Returns a function named by its address. `file` is the module that holds it, or NULL. */
struct resolved_function *function_table_unnamed(struct function_table *table,
						 const struct symbol_file *file, uint64_t address);
/* Returns the pseudo-function as which a sleep, a pre-emption or a wait is shown. */
struct resolved_function *function_table_pseudo(struct function_table *table,
						enum function_kind kind);
/* Returns the pseudo-function that stands for these spans. Both are printable; `title` may be NULL.
 */
struct resolved_function *function_table_span(struct function_table *table, const char *name,
					      const char *title);
/* Returns a printable copy that lasts as long as the table. */
const char *function_table_keep(struct function_table *table, const char *raw);
