/*
 * An executable or a library, and the functions in it. The planner and the sampler share it, and so
 * do all the processes that map it. Addresses are those that it was linked at.
 */
#pragma once

#include "user/binary/code.h"
#include "user/binary/debug/debug_units.h"
#include "user/code/function.h"
#include "user/code/ifuncs.h"
#include "user/code/runtime_ops.h"
#include "user/filter/selector.h"

struct module_options {
	const struct runtime_ops *const *runtimes; /* ends with NULL */
	const char *symbol_directory;		   /* or NULL */
	/*
	 * The standard libraries' debug files are read only if this is set or a pattern names one.
	 */
	bool names_stdlib;
	const struct selector *selector;
	bool reads_dwarf;
};

/* Read-only for its users. */
struct module {
	const struct module_options *options;
	struct binary *binary; /* NULL in a stand-in */
	const char *path;
	int root_fd; /* where its debug files are looked for */
	bool is_program;
	bool is_stdlib; /* a C or C++ runtime library, or the loader */

	/* Set by module_load() */
	struct symtab *symtab;
	struct debug_file *debug_file;
	struct debug_units *units; /* NULL unless DWARF is read */
	struct decoder *decoder;
	const struct runtime_ops *runtime; /* never NULL */
	struct goroutine_access goroutines;
	uint64_t main;
	uint64_t stand_in_bytes; /* how far the functions of a stand-in reach */

	struct frames *frames;	  /* use module_frames() */
	struct imports *imports;  /* use module_imports() */
	struct ifuncs *ifuncs;	  /* use module_ifuncs() */
	struct symtab *variables; /* use module_variables() */
	GHashTable *functions;
	GHashTable *piece_owners;
	GStringChunk *names;

	struct module_plan *plan; /* the planner's; NULL until it has met the module */
};

/* Takes `binary` over. `root_fd` is the root directory of a process that maps it, or -1. */
struct module *module_new(const struct module_options *options, struct binary *binary, int root_fd,
			  bool is_program);
/* Stands for code that no file holds. Its one function, if it is named, is at address 0. */
struct module *module_new_stand_in(const char *path, const char *function_name);
/* Gives a stand-in a function. The name is copied. */
struct function *module_add_stand_in(struct module *module, uint64_t address, uint64_t size,
				     const char *name);
void module_free(struct module *module);
DEFINE_AUTO(module)
/* Reads its symbols, unless that is done. Everything below needs them. */
void module_load(struct module *module);

/* Whether it has so much code that searching it, or waiting in it, would be felt. */
bool module_is_large(const struct module *module);
/* Whether the code at `address` is Go's, in a file whose goroutines can be followed. */
bool module_runs_on_goroutines(struct module *module, uint64_t address);
struct frames *module_frames(struct module *module);
struct imports *module_imports(struct module *module);
const struct ifuncs *module_ifuncs(struct module *module);
const struct symtab *module_variables(struct module *module);
struct code_reader module_reader(const struct module *module, uint64_t start, uint64_t end);
/*
 * The places, as uint64_t, that seem to name one of a set of addresses and have call frame
 * information. The search does not decode, so each is a guess until its function has been decoded.
 */
GArray *module_guess_references(struct module *module, GHashTable *addresses);

/* The function, or the import, that the code at `address` belongs to. Never NULL. */
struct function *module_function_at(struct module *module, uint64_t address);
struct function *module_import_function(struct module *module, const struct import *import);
/* Records that the code at `start`, which has no symbol, is a cold piece of `function`. */
void module_claim_piece(struct function *function, uint64_t start);
