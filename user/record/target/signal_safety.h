/*
 * Makes sure that a signal of --signal does not end the target that it is sent to. bputrace only
 * sees such a signal go by, so the target gets it too. A launched command therefore starts with it
 * ignored, and a running process must already survive it.
 */
#pragma once

#include "user/plan/model/plan.h"
#include "user/record/request/record_options.h"

/* Refuses the signals that would harm a target. It needs the plan of the targets' programs. */
MUST_CHECK struct error *signal_safety_check(const struct record_options *options,
					     const struct plan *plan);
/* Tells of each of `signals` that would by now end the process. Returns the others. */
uint64_t signal_safety_recheck(uint64_t signals, int pid);
/* Those of `signals` that a launched command has to start ignoring. */
uint64_t signal_safety_to_ignore(uint64_t signals);
