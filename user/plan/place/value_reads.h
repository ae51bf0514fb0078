/* Decides which arguments, results and stacks each probe reads. */
#pragma once

#include "user/plan/sites/body.h"

/* A site where a value may be read is not slid. */
struct probe_point resume_point(struct plan *plan, struct module *module, const struct site *site);
/* Counters and watched variables count as values here. */
bool wants_arguments(struct function *function);
bool wants_results(const struct plan *plan);

/* Each of these adds the reads that a probe needs, once it has been placed. */
void read_at_entry(struct plan *plan, struct probe *probe);
void read_at_transfer(struct plan *plan, struct probe *probe, const struct site *site);
/* At the very address that a call returns to. `callee` is NULL if the call is indirect. */
void read_at_resume(struct plan *plan, struct probe *probe, struct function *callee);
void read_at_leave(struct plan *plan, struct probe *probe);

/* For an indirect call or jump, once a hit has shown its callee. */
void read_for_callee(struct plan *plan, struct probe *probe, struct callee callee);
/* For a function that has turned out to return to `resume`. Accepts NULL for either. */
void read_result(struct plan *plan, struct probe *resume, struct function *function);
