/* The longest calls of a trace, in bounded memory. The caller of a kept call is always kept. */
#pragma once

#include "user/export/annotations.h"

struct kept_call {
	const struct trace_function *function;
	uint64_t order; /* of its entry among all entries */
	uint64_t start;
	uint64_t length_ns; /* on the timeline, which includes its waits for the tracer */
	uint64_t waited_ns;
	uint64_t self_ns;
	uint64_t overhead_ns;
	uint64_t callees; /* direct ones, kept or not */
	unsigned task;
	unsigned depth;
	unsigned marks;
	struct annotations *annotations; /* may be NULL */
};

struct longest_calls;
struct longest_calls *longest_calls_new(const struct export_job *job, unsigned limit);
void longest_calls_free(struct longest_calls *longest);
DEFINE_AUTO(longest_calls)

/* Takes every event of the stream. Waits and samples are kept as calls are, but counted apart. */
void longest_calls_add(struct longest_calls *longest, const struct event *event);

/* These include what was not kept. */
struct timeline_counts {
	uint64_t calls;
	uint64_t waits;
	uint64_t sampled;
	uint64_t longest_folded_ns; /* the duration of the longest call that was not kept */
};

/* Call it after the last event. Returns the struct kept_call in the order of their entries. */
const GArray *longest_calls_finish(struct longest_calls *longest, struct timeline_counts *seen);
/* Counts the task's calls, kept or not. */
uint64_t longest_calls_seen_in(const struct longest_calls *longest, const struct trace_task *task);
