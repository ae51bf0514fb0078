/* Lists a module's functions, and finds those that can be called where no probe would see it. */
#pragma once

#include "user/code/module.h"

/* Every function with frame information. Hot parts come before the cold pieces they claim. */
GPtrArray *list_functions(struct module *module);
/* The same, but a function for which `can_wait` is true is not decoded to find its cold pieces. */
GPtrArray *list_functions_lazily(struct module *module,
				 bool (*can_wait)(struct function *function));
/* The set of `functions` whose address is taken, or that unprobed code calls. Decodes them all. */
GHashTable *find_callbacks(struct module *module, GPtrArray *functions);
