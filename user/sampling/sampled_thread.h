/* Turns one thread's records into samples. */
#pragma once

#include "user/sampling/stack_names.h"

struct sample_counts {
	uint64_t samples;
	uint64_t too_deep;
	uint64_t calls_without_stack;
};

/* What all threads of a recording share. */
struct sample_collector {
	struct sample_writer *samples;
	struct stack_namer *namer;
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
/* `mappings` are those of its process. Records of kinds that do not concern it are ignored. */
void sampled_thread_handle(struct sampled_thread *thread, GArray *mappings,
			   const struct ring_head *record);
/* For the start of an exec. A new sampled_thread takes over once the next program is loaded. */
void sampled_thread_begin_exec(struct sampled_thread *thread);
/* Ends its blocked time. If it goes on sleeping, the next stack dump starts that again. */
void sampled_thread_pause(struct sampled_thread *thread, uint64_t time);
/*
 * The stack that came with the hit at `hit_time`, as struct stack_frame from the innermost on, less
 * the first `skipped`. The last frame says so if it is broken or was lost.
 */
GArray *sampled_thread_call_stack(struct sampled_thread *thread, GArray *mappings,
				  uint64_t hit_time, unsigned skipped);
