/* An IFUNC's symbol is at a resolver, which picks one of several versions when the file is loaded.
 */
#pragma once

#include "user/plan/module.h"

struct ifunc {
	const struct symbol *symbol;
	GArray *versions;   /* uint64_t: the functions that the resolver's code names */
	bool may_have_more; /* it may also pick from a table, from a helper or from the vDSO */
};

void ifuncs_free(struct ifuncs *ifuncs);
/* struct ifunc *, one for each name. The resolvers are decoded on first use. */
GPtrArray *module_ifuncs(struct module *module);
/* The IFUNC of this name, or NULL. */
const struct ifunc *module_ifunc_named(struct module *module, const char *name);
/* The IFUNCs that the function at `address` is a version of, best name first: struct ifunc. */
const GSList *module_ifuncs_of(struct module *module, uint64_t address);
