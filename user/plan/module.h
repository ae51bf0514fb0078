/* An executable or a library, shared by all processes that map it. */
#pragma once

#include "user/binary/debug/debug_file.h"
#include "user/binary/frames.h"
#include "user/binary/imports.h"
#include "user/plan/function.h"

struct module_options {
	struct selector *selector;
	const struct filter_options *filter;
	struct values *values; /* NULL if none are wanted */
	const char *symbol_directory;
	unsigned unprobed_overrides; /* a bit for each kind; see overrides.h */
	bool nest_libcall;
	bool source_lines;
};

struct module {
	const struct module_options *options;
	struct binary *binary; /* NULL for the stand-in for code that no file holds */
	struct symtab *symtab;
	struct debug_file *debug_file;
	struct decoder *decoder;
	struct frames *frames;	      /* use module_frames() */
	struct imports *imports;      /* use module_imports() */
	struct ifuncs *ifuncs;	      /* use module_ifuncs() */
	struct module *vdso;	      /* of the stand-in: that for the kernel's code */
	struct debug_units *units;    /* NULL unless source lines or values are wanted */
	struct module_values *values; /* NULL if none are wanted */
	GHashTable *functions;
	GHashTable *piece_owners; /* of cold pieces without a symbol, by their start */
	GStringChunk *names;
	GHashTable *probes_by_address;
	GPtrArray *probes; /* in the order they were planned */
	uint64_t main;
	bool is_program;
	bool is_runtime; /* a C or C++ runtime library, or the loader */
	bool is_go;
	bool has_v8;
	bool has_all_entries; /* a whole-program plan probes entries, not call sites */
};

/* Takes `binary` over. `root_fd` is the root directory of a process that maps it, or -1. */
struct module *module_new(const struct module_options *options, struct binary *binary, int root_fd,
			  bool is_program);
/* Stands for JIT code and other code that no file holds. Its one function is at address 0. */
struct module *module_new_anonymous(const struct module_options *options);
void module_free(struct module *module);

/* Whether it has so much code that searching it, or waiting in it, would be felt. */
bool module_is_large(const struct module *module);
const char *module_path(const struct module *module);
struct frames *module_frames(struct module *module);
struct imports *module_imports(struct module *module);

/* The function, or the import, that the code at `address` belongs to. Never NULL. */
struct function *module_function_at(struct module *module, uint64_t address);
struct function *module_import_function(struct module *module, const struct import *import);
/* Adds what the patterns say about the IFUNC in `definer` that an import leads to. */
void module_match_definition(struct function *import, struct module *definer);
/* What the patterns say about one of its symbols, without making a function of it. */
unsigned module_symbol_actions(struct module *module, const char *name, bool is_import);
const char *module_source_file(struct module *module, uint64_t address, unsigned *line);
