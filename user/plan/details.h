/*
 * Makes probes read the details of a call: its arguments, its result and its stack. For the
 * planner's own use.
 */
#pragma once

#include "user/plan/body.h"
#include "user/plan/plan.h"

/* A site where a value may be read is not slid. */
struct probe_point resume_point(struct plan *plan, struct module *module, const struct site *site);
bool wants_arguments(struct function *function);

/* Each of these takes a probe that was just placed. */
void read_at_entry(struct plan *plan, struct probe *probe);
void read_at_transfer(struct plan *plan, struct probe *probe, const struct site *site);
/* At the very address that a call returns to. `callee` is NULL if the call is indirect. */
void read_at_resume(struct plan *plan, struct probe *probe, struct function *callee);
void read_at_leave(struct plan *plan, struct probe *probe);

/* For a call or a jump whose callee has only now shown itself. */
void read_for_callee(struct plan *plan, struct probe *probe, struct callee callee);
/* For a function that has turned out to return to `resume`. Accepts NULL for either. */
void read_result(struct plan *plan, struct probe *resume, struct function *function);
