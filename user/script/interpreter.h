/* Turns a forked child into python3, with the rights of the user who started bputrace. */
#pragma once

#include "user/base/error.h"

/* `arguments` are for runner.py. It returns only if it fails. */
MUST_CHECK struct error *interpreter_exec(const char *script_path, char **arguments, int parent);
