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
	bool takes_all_sleeps;	 /* and the waits for a CPU; else only some sleeps within turns */
	/* Gets each sample, with the start of the event loop's turn that it lies in, or 0. */
	void (*take)(void *context, const struct new_sample *sample, uint64_t turn_start);
	void *context;
	int calling_tid; /* the task in whose traced call the current record lies, or 0 */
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
/* If it is off the CPU, gives the sample of that up to `time`. The rest follows later. */
void sampled_thread_cut_sleep(struct sampled_thread *thread, uint64_t time);
/* Ends its blocked time. If it goes on sleeping, the next stack dump starts that again. */
void sampled_thread_pause(struct sampled_thread *thread, uint64_t time);
/*
 * The stack that came with the hit at `hit_time`, as struct stack_frame from the innermost on, less
 * the first `skipped` real ones. The last frame says so if it is broken or was lost.
 */
GArray *sampled_thread_call_stack(struct sampled_thread *thread, GArray *mappings,
				  uint64_t hit_time, unsigned skipped);
