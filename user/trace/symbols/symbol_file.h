/* The .sym and .dbg files of one module. */
#pragma once

#include "user/trace/common/model.h"
#include "user/trace/parse/files.h"

/* What a .dbg file says about a function. Any string may be NULL. */
struct debug_entry {
	uint64_t offset;
	const char *source_file;
	unsigned source_line;
	const char *argument_spec;
	const char *return_spec;
};

struct symbol_file {
	char *path; /* of the module, as recorded */
	char *build_id;
	const char *base_name;
	GHashTable *functions; /* offset -> struct resolved_function; kept by the function table */
	struct trace_files *files;
	const char *other_directory;
	char *stem; /* the file's name without ".sym"; NULL until loaded */
	GString *symbol_text;
	GArray *symbols;
	GString *debug_text;
	GHashTable *debug_entries;
	GPtrArray *enum_definitions;
};

/* A function that some record refers to, with what only the reader needs to know of it. */
struct resolved_function {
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

/* Reads nothing yet. Files in `other_directory`, an absolute path or NULL, take precedence. */
struct symbol_file *symbol_file_new(struct trace_files *files, const char *other_directory,
				    const char *path, const char *build_id);
void symbol_file_free(struct symbol_file *file);
/* Drops what was read if the file's size has changed, which invalidates all results below. */
void symbol_file_refresh(struct symbol_file *file);

/* struct trace_symbol, by offset. */
const GArray *symbol_file_symbols(struct symbol_file *file);
const struct trace_symbol *symbol_file_find(struct symbol_file *file, uint64_t offset);
/* NULL if nothing is known about the symbol at `offset`. */
const struct debug_entry *symbol_file_debug_entry(struct symbol_file *file, uint64_t offset);
/* Strings of the form "enum NAME {...}". */
const GPtrArray *symbol_file_enums(struct symbol_file *file);
