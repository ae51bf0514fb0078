/*
 * Records when a thread does not run its program: it is switched out, or waits for the tracer. That
 * holds for the goroutine that it runs too.
 */
#pragma once

#include "user/record/task/thread.h"

void thread_switch_out(struct thread *thread, const struct ring_head *record);
/* Does nothing to a thread that is not switched out, so any sign of life may call it. */
void thread_switch_in(struct thread *thread, const struct ring_head *record);
void thread_wake(struct thread *thread, const struct ring_wakeup *record);

/* The time of a wait counts neither towards -t nor in top. */
void thread_begin_wait(struct thread *thread, uint64_t time);
/* Call it before each record that shows the thread to be running, whether it waited or not. */
void thread_end_wait(struct thread *thread, uint64_t time);
