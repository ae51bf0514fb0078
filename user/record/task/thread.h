/* A traced thread. Each part of the collector keeps what it knows of the thread here. */
#pragma once

#include "user/calls/shadow_stack.h"
#include "user/record/task/process.h"

/* For stack_dumps.h. */
struct stack_dump_state {
	bool pending;	    /* its stack has yet to arrive */
	uint64_t gap_start; /* if not 0, the dump only looks for the calls that a gap hid */
	unsigned attempts;
	uint64_t asked_at;
	uint64_t time; /* of the dump that gave the thread its open calls */
	int timer_fd;
	uint64_t stack_address;
	GByteArray *stack;
};

/* For hit_values.h: what BPF read at the hit that is being handled. */
struct hit_values {
	const struct probe *probe; /* NULL between hits */
	uint64_t time;
	GArray *readings; /* struct ring_string; NULL until there is one */
	unsigned room;
	struct call_values encoded; /* those of a kernel call, which has no probe */
};

struct thread {
	struct process *process;
	struct trace_sink *sink;
	int tid;
	struct ring_head start;
	char name[16];
	struct writer_thread *output; /* NULL until thread_declare() */
	struct call_filter *filter;
	struct shadow_stack *stack;
	struct stack_dump_state stack_dump;
	struct hit_values values;
	GArray *open_spans; /* of events; NULL until there is one */
	/* For counter_events.h and watch_events.h. Each is NULL until it is needed. */
	struct counter_reading *counters;
	GArray *open_counters;
	struct thread_watch *watch;
	uint64_t last_cookie;
	uint32_t capture_ns; /* what BPF last spent on reading a hit's stack or function */
	uint32_t reading_ns; /* and on the counters and watched values of the next hit */
	uint64_t last_record_time;
	uint64_t last_call_time; /* of the last entry or exit in the trace */
	unsigned written_depth;	 /* how many calls are open there */
	uint64_t waiting_since;	 /* 0 unless it waits for the tracer */
	struct wakeup wakeup;	 /* the latest since it was switched in, if its time is not 0 */
	/* For goroutines.h: what a thread last ran, and the thread of a goroutine. Else NULL. */
	struct thread *goroutine;
	struct thread *carrier;
	bool keeps_goroutine; /* it will be seen to leave that one, so they share its sleeps */
	bool answer_was_late; /* its last wait expired, so probes may be missing */
	bool is_spawning;     /* its last hit was on the way into a fork or an exec */
	bool switched_out;
	bool preempted;
};

/* Its hits mean nothing until it is known which calls are open. */
static inline bool thread_awaits_stack(const struct thread *thread)
{
	return thread->stack_dump.pending && !thread->stack_dump.gap_start;
}

/* Adds it to its process's tasks. Its calls go through `filters`. */
struct thread *thread_new(struct process *process, const struct ring_task *record,
			  struct filter_state *filters);
/* Also frees its process, if it was the last thread. Open calls stay open. */
void thread_free(struct thread *thread);
/* Returns NULL if the thread is not traced. */
struct thread *thread_find(struct tasks *tasks, int tid);

/* Lists the thread in the trace. Its process must have a session. `origin` made it known. */
void thread_declare(struct thread *thread, const struct ring_task *origin);
void thread_rename(struct thread *thread, const struct ring_task *record);
void thread_exit(struct thread *thread, const struct ring_head *head);
