/* Totals for each function. They point into their reader, which must outlive them. */
#pragma once

#include "user/trace/common/histogram.h"
#include "user/trace/read/coverage.h"
#include "user/view/model/duration_range.h"

struct function_row {
	const struct trace_function *function; /* the last of its overloads to return */
	uint64_t last_return;
	uint64_t calls;
	uint64_t total_ns;     /* a call inside another to the same function is not added again */
	uint64_t all_calls_ns; /* with those calls too: the average is this over `calls` */
	uint64_t self_ns;
	uint64_t overhead_ns;	/* the part of total_ns that tracing took */
	uint64_t off_cpu_ns;	/* the part of total_ns spent switched out */
	uint64_t calls_beneath; /* recorded during total_ns, at any depth */
	uint64_t unwatched_ns;	/* the time of the recording in which its calls may have gone unseen
				 */
	unsigned gaps;		/* of any of the calls */
	struct duration_range total;
	struct duration_range self;
	struct histogram histogram; /* of total times; empty unless asked for */
	double total_squares; /* the sums of the squared times, kept along with the histogram */
	double self_squares;
};

struct function_stats;
struct function_stats *function_stats_new(bool with_histograms);
void function_stats_free(struct function_stats *stats);
DEFINE_AUTO(function_stats)

/* Takes every event of the stream. */
void function_stats_add(struct function_stats *stats, const struct event *event);
/* Takes as much of a run as it can. */
void function_stats_add_run(struct function_stats *stats, struct call_run *shared);

/* Adds samples of one stack, outermost frame first. A row's `calls` then counts samples. */
void function_stats_add_samples(struct function_stats *stats,
				const struct trace_function *const *frames, unsigned depth,
				uint64_t count, uint64_t weight_ns);

/* Marks the rows that lack some calls. Call it after the last event. */
void function_stats_add_coverage(struct function_stats *stats, const struct reader *reader,
				 const struct trace_coverage *coverage);

/* The row at `index`, or NULL past the last. Valid until the next event. */
const struct function_row *function_stats_row(const struct function_stats *stats, unsigned index);

/* The total time that `percent` of the calls do not exceed, within 1.6%. Needs histograms. */
uint64_t function_row_percentile(const struct function_row *row, unsigned percent);
