/* Which of a module's functions are only ever reached by calls that can be seen in its code. */
#pragma once

#include "user/plan/module.h"

/* Every function with frame information. Hot parts come before the cold pieces they claim. */
GPtrArray *list_functions(struct module *module);
/* The same, but those that can wait are not decoded to find their pieces. */
GPtrArray *list_functions_lazily(struct module *module,
				 bool (*can_wait)(struct function *function));
/* The set of those that may be called from somewhere that gets no probe. Decodes them all. */
GHashTable *find_callbacks(struct module *module, GPtrArray *functions);
