/* Says why a program gets no probes: it is Thumb code, or a kind that the kernel cannot probe. */
#pragma once

#include "user/plan/planner.h"
#include "user/record/outcome/outcome.h"

/* An arm64 kernel runs 32-bit tasks, but has no uprobes for them. */
bool unprobeable_on_this_kernel(const struct binary *binary);
/* Fails for a program that this machine cannot run by itself. */
MUST_CHECK struct error *unprobeable_check_cpu(const struct binary *program);
/* Fails if such a reason leaves the plan with no function to trace. */
MUST_CHECK struct error *unprobeable_check(struct plan *plan);
/* Names the programs and the chosen functions that a recording had to leave out. */
void unprobeable_note(struct plan *plan, struct outcome *outcome);
