/* Which programs, modules and probes are left to uprobes, and which instructions stay in place. */
#pragma once

#include "user/plan/model/function_plan.h"

/* These return why no stub is used, to follow "uprobes only, because"; or NULL. */
const char *plan_reason_against_stubs(const struct plan *plan);
const char *program_reason_against_stubs(const struct module *program);

bool module_can_be_patched(const struct module *module);
bool probe_can_be_patched(const struct probe *probe);
/*
 * Whether the instructions that may fault have to stay in place. A stub has no unwind rules, which
 * matters to a program that walks the stack, or throws, from its handler of a fault.
 */
bool module_keeps_faults(struct module *module);
