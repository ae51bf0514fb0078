/* What it takes to probe V8's builtins, the precompiled code that has no call frame information. */
#pragma once

#include "user/plan/place/probes.h"

/* These two serve any module. The first returns NULL if there is no such symbol. */
struct function *module_function_named(struct module *module, const char *name);
/* Whether `function`, which may be NULL, calls one of that name. */
bool function_calls_named(struct function *function, const char *name);

/*
 * Sees to it that the module's probes are out before V8 copies its builtins. `wanted` is the one to
 * be probed, or NULL if it was not found. Returns NULL, or why no builtin may be probed, in words
 * that follow the file's name.
 */
const char *builtins_guard(struct plan *plan, struct module *module, const struct function *wanted);
/* A builtin is read straight through. */
struct code_reader builtin_reader(const struct function *builtin);
/* The first instruction from here on that the kernel emulates, or else the end of the block. */
struct probe_point builtin_point_after(struct code_reader reader);
