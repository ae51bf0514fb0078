/* Follows threads and processes from their start, or their adoption, to their end. */
#pragma once

#include "user/record/collect/stack_dumps.h"
#include "user/record/collect/trace_sink.h"
#include "user/record/target/launch.h"

/* For young_tasks.h. */
struct young_tasks {
	bool are_left;
	GHashTable *tasks; /* struct ring_task, by tid */
};

/* The tasks and where their records go. Only this module, dispatch.h and the top level use it. */
struct collector {
	struct tasks tasks;
	struct trace_sink sink;
	struct stack_dumps dumps;
	struct young_tasks young;
	struct tracer *tracer;
	struct waits *waits;
	struct launch *launch;	/* NULL when attached */
	uint64_t armed_at;	/* 0 while BPF sends no hits */
	bool wants_live_stacks; /* for the open calls of running threads, or for --off-cpu */
};

void lifecycle_adopt(struct collector *collector, const struct ring_task *record);
void lifecycle_fork(struct collector *collector, const struct ring_task *record);
/* For a new thread of a process that has its probes. */
void lifecycle_begin_thread(struct collector *collector, struct process *process,
			    const struct ring_task *record);
void lifecycle_exec(struct collector *collector, const struct ring_task *record);
/* Frees the thread. */
void lifecycle_exit(struct collector *collector, struct thread *thread,
		    const struct ring_task *record);
/* Has BPF send hits and samples from now on. */
void lifecycle_arm(struct collector *collector);
/* Before bputrace stops: closes and marks the open calls, and returns once no probe is left. */
void lifecycle_suspend(struct collector *collector);
/* Once the probes are back and armed: ends the gap, and asks for the threads' stacks again. */
void lifecycle_resume(struct collector *collector);
/* Frees every thread at the end of the recording. Their open calls stay open. */
void lifecycle_finish(struct collector *collector, uint64_t end);
