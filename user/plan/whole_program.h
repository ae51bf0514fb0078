/* Plans that cover a whole program, for when no -F bounds the work. */
#pragma once

#include "user/plan/model/function_plan.h"

/* Covers every function of the executable that the filters leave, and its library calls. */
MUST_CHECK struct error *plan_whole_program(struct plan *plan, struct module *module);
/* Plans the rest of a function that is_deferred. */
void plan_deferred_body(struct plan *plan, struct function *function);
/* Covers the same, or with -F what its functions can reach, with uretprobes. */
MUST_CHECK struct error *plan_with_uretprobes(struct plan *plan, struct module *module,
					      GPtrArray *roots);
/* Probes the calls to an import that has no PLT stub to put an entry probe on. */
void plan_calls_through_slot(struct plan *plan, struct function *import);
/*
 * Where the kernel would step a root's entry and every call to it is known, probes those calls,
 * which it emulates, and sets has_all_callers.
 */
void plan_by_callers(struct plan *plan, struct module *module, GPtrArray *roots);
