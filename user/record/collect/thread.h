/* A traced thread, and the way from its calls to the trace. */
#pragma once

#include "user/record/recording.h"

extern const struct call_sink thread_sink;

/* Registers it with the recording. */
struct thread *thread_new(struct process *process, const struct ring_task *record);
/* Also frees its process, if it was the last thread. Open calls stay open. */
void thread_free(struct thread *thread);
/* NULL if it is not traced. */
struct thread *thread_find(struct recording *recording, int tid);

/* Lists the thread in the trace, once its process has a session. */
void thread_declare(struct thread *thread);
void thread_rename(struct thread *thread, const struct ring_task *record);
void thread_switch_out(struct thread *thread, const struct ring_head *record);
void thread_switch_in(struct thread *thread, const struct ring_head *record);
void thread_wake(struct thread *thread, const struct ring_wakeup *record);
