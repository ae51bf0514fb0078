/* Turns hits on the hooks that -E chose into events of the trace. */
#pragma once

#include "user/record/task/thread.h"

/* Call it between hit_values_begin() and hit_values_end(). */
void named_events_hit(struct thread *thread, const struct hit *hit);
void named_event_write(struct thread *thread, uint64_t time, const struct named_event *event);
