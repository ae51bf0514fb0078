/* Which task of the trace holds a goroutine's calls. */
#pragma once

#include "user/record/collect/trace_sink.h"
#include "user/record/task/process.h"

struct goroutine_task {
	int tid;
	struct writer_thread *output;
	uint64_t owner;	     /* the goroutine's id, or 0 if goroutines take turns at it */
	uint64_t free_since; /* if they do */
};

/* Those of one process. */
struct goroutine_tasks *goroutine_tasks_new(struct trace_sink *sink, struct process *process);
void goroutine_tasks_free(struct goroutine_tasks *tasks);

/* For a goroutine that opens its outermost call. */
struct goroutine_task *goroutine_tasks_take(struct goroutine_tasks *tasks, uint64_t id,
					    const struct ring_head *head);
/* For when that call has ended. */
void goroutine_tasks_return(struct goroutine_tasks *tasks, struct goroutine_task *task,
			    uint64_t time);
