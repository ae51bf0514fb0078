/* Writes events to the trace. Spans pass -t, fire triggers and reach top, as calls do. */
#pragma once

#include "user/record/task/thread.h"

/* An end may come with its times, and then needs no begin. */
void named_event_write(struct thread *thread, uint64_t time, const struct named_event *event);
