/* Follows threads and processes from their start, or their adoption, to their end. */
#pragma once

#include "user/record/collect/stack_dumps.h"
#include "user/record/collect/trace_sink.h"
#include "user/record/target/launch.h"

/*
 * Placing probes in each new process can cost a target more than its forks do. The governor then
 * has processes and threads left alone until they have lived for a while, or a thread has a hit.
 */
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
void lifecycle_exec(struct collector *collector, const struct ring_task *record);
/* Frees the thread. */
void lifecycle_exit(struct collector *collector, struct thread *thread,
		    const struct ring_task *record);
void lifecycle_leave_young(struct collector *collector, bool leaves);
/* Sees each record first. Returns true if it concerns a young task, and needs no more handling. */
bool lifecycle_keep_young(struct collector *collector, const struct ring_head *record);
void lifecycle_adopt_grown(struct collector *collector, uint64_t time);
/* Has BPF send hits and samples from now on. */
void lifecycle_arm(struct collector *collector);
/* Before bputrace stops: closes and marks the open calls, and returns once no probe is left. */
void lifecycle_suspend(struct collector *collector);
/* Once the probes are back and armed: ends the gap, and asks for the threads' stacks again. */
void lifecycle_resume(struct collector *collector);
/* Frees every thread at the end of the recording. Their open calls stay open. */
void lifecycle_finish(struct collector *collector, uint64_t end);
