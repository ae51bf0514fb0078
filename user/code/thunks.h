/*
 * A C++ thunk adjusts `this` or a result and passes the call on to a virtual function. An optimiser
 * may put a copy of that function in the thunk instead, and then its calls are the function's.
 */
#pragma once

#include "user/code/module.h"

/* The symbol of the function that a thunk stands for, for g_free(). NULL for any other symbol. */
char *thunk_target_name(const char *symbol);
/* The function that this one is a thunk for and holds a copy of, or NULL. */
const struct symbol *thunk_copied_function(const struct function *function);
