/* Notes, as a recording closes, where it fell short of what was asked for. */
#pragma once

#include "user/plan/plan.h"
#include "user/record/kernel/tracer.h"
#include "user/record/outcome/outcome.h"

/* What the plan left out, and what the ring lost besides calls. */
void shortfalls_note(struct outcome *outcome, struct plan *plan, const struct tracer_bpf *bpf);
