/* Turns one thread's records into samples. */
#pragma once

#include "user/sampling/stack_walk.h"

struct sample_counts {
	uint64_t samples;
	uint64_t too_deep;
	uint64_t calls_without_stack;
};

/* What all threads of a recording share. */
struct sample_collector {
	struct sample_writer *samples;
	struct stack_walker *walker;
	int stack_ends_fd; /* the BPF map */
	uint64_t stack_bytes;
	uint64_t period_ns;
	uint64_t blocking_since; /* when blocked time began to count; 0 if it does not */
	struct sample_counts counts;
};

struct sampled_thread;

struct sampled_thread *sampled_thread_new(struct sample_collector *collector,
					  const struct ring_task *record);
void sampled_thread_free(struct sampled_thread *thread);

int sampled_thread_pid(const struct sampled_thread *thread);
/* `space` is the code of its process. Records of kinds that do not concern it are ignored. */
void sampled_thread_handle(struct sampled_thread *thread, GArray *space,
			   const struct ring_head *record);
/* Its program is gone. A new sampled_thread is to take over once the next one is loaded. */
void sampled_thread_begin_exec(struct sampled_thread *thread);
/* Ends its blocked time. If it sleeps on, a new stack dump begins that again. */
void sampled_thread_pause(struct sampled_thread *thread, uint64_t time);
/*
 * The stack that came with the hit at `hit_time`, as struct stack_frame from the innermost on, less
 * the first `skipped`. The last frame says so if it is broken or was lost.
 */
GArray *sampled_thread_call_stack(struct sampled_thread *thread, GArray *space, uint64_t hit_time,
				  unsigned skipped);
