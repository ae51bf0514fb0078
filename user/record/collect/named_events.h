/* Turns hits on the hooks that -E chose into events of the trace. */
#pragma once

#include "user/record/collect/event_sink.h"

/* Call it between hit_values_begin() and hit_values_end(). */
void named_events_hit(struct thread *thread, const struct hit *hit);
/* Some of the thread's hits were not seen, so its open spans get no duration. */
void named_events_lose(struct thread *thread, uint64_t time);
/* Ends its spans as still open. Call it before the thread is freed. */
void named_events_end_thread(struct thread *thread, uint64_t time);
