/* For how much of a recording each function's calls could all be seen. */
#pragma once

#include "user/trace/read/reader.h"

struct trace_coverage;

/*
 * Counts only the times that the reader's -r keeps of thread `tid`. Leaves `*out` NULL if the
 * governor gave nothing up, which the calls below accept.
 */
MUST_CHECK struct error *trace_coverage_new(const struct reader *reader, int tid,
					    struct trace_coverage **out);
void trace_coverage_free(struct trace_coverage *coverage);

uint64_t trace_coverage_recorded_ns(const struct trace_coverage *coverage);
/* The part of that time in which some calls of the function, or spans of the event, went unseen. */
uint64_t trace_coverage_unwatched_ns(const struct trace_coverage *coverage,
				     const struct trace_function *function);
