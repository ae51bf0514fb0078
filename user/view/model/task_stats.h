/* Totals for each thread. */
#pragma once

#include "user/trace/read/reader.h"

struct task_row {
	uint64_t calls;
	uint64_t total_ns;    /* inside its outermost calls */
	uint64_t off_cpu_ns;  /* the part of total_ns spent switched out */
	uint64_t overhead_ns; /* the part of total_ns that tracing took */
	uint64_t waited_ns;   /* for the tracer, and in none of those */
	uint64_t first_time;  /* of a call, on a clock that stops during those waits */
	uint64_t last_time;
	unsigned gaps; /* of any of its calls */
};

/* `rows` holds a struct task_row for each task, zeroed. Takes every event of the stream. */
void task_stats_add(GArray *rows, const struct event *event);
/* The row is all zeroes for a task that made no call. */
struct task_row *task_stats_row(GArray *rows, const struct trace_task *task);
