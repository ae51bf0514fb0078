/* Tells the trace which sites and hits went to stubs, and which to uprobes. */
#pragma once

#include "user/record/outcome/outcome.h"

/*
 * Adds up BPF's counts, so call it before they can wrap around, and after the last hit. From the
 * first call on, `writer` stores the figures in each snapshot and when it is closed.
 */
void engine_use_count(struct outcome *outcome, const struct plan *plan, struct writer *writer,
		      hit_counter *count_hits, const struct tracer *tracer);
