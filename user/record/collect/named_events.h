/* Turns hits on the hooks that -E chose into events of the trace. */
#pragma once

#include "user/record/recording.h"

/* Call it while the hit's values are at hand. */
void named_events_hit(struct thread *thread, const struct hit *hit);
void named_event_write(struct thread *thread, uint64_t time, const struct named_event *event);
