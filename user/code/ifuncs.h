/* An IFUNC's symbol is at a resolver, which picks one of several versions at load time. */
#pragma once

#include "user/binary/code.h"
#include "user/binary/frames.h"

struct ifunc {
	const struct symbol *symbol;
	GArray *versions;   /* uint64_t: the functions that the resolver's code names */
	bool may_have_more; /* it may also pick from a table, from a helper or from the vDSO */
};

struct ifuncs {
	GPtrArray *all; /* struct ifunc, one for each name */
	GHashTable *by_name;
	GHashTable *by_version;
};

struct ifuncs *ifuncs_new(const struct symtab *symtab);
void ifuncs_free(struct ifuncs *ifuncs);
/* Finds the versions of one of them. `reader` is for their file, at any position. */
void ifuncs_read_resolver(struct ifuncs *ifuncs, struct ifunc *ifunc, struct code_reader reader,
			  struct frames *frames);
/* NULL if there is none of this name. */
const struct ifunc *ifuncs_named(const struct ifuncs *ifuncs, const char *name);
/* Those that may choose the function at `address`, best name first: struct ifunc. */
const GSList *ifuncs_choosing(const struct ifuncs *ifuncs, uint64_t address);
