/* Which code survives having its return addresses replaced. */
#pragma once

#include "user/code/mappings.h"

/* Fails if a process with this file in it can be harmed by a uretprobe in any of its files. */
MUST_CHECK struct error *uretprobes_check_module(struct module *module);
/*
 * Takes a process's own code out of its mappings, so that it gets no probes, until the loader has
 * mapped all its libraries. If one of them fails the check, the code stays out.
 */
MUST_CHECK struct error *uretprobes_withhold(GArray *mappings);
/* False for the few functions, such as setjmp, that use their own return address. */
bool uretprobe_suits(const struct function *function);
