/* Follows each request of libuv's thread pool from its submission to its callback. */
#pragma once

#include "user/record/collect/hook_spans.h"

/* `work` is the address of the request's struct uv__work. */
void pool_submit(struct thread *thread, const struct hit *hit, uint64_t work);
void pool_run(struct thread *thread, const struct hit *hit, uint64_t work);
void pool_done(struct thread *thread, const struct hit *hit, uint64_t work);
/* For when hits were lost. Any address may since have been used for another request. */
void pool_forget(struct process *process);
/* Ends the waits of the thread's requests that are still in the queue. */
void pool_end_thread(struct thread *thread, uint64_t time);
