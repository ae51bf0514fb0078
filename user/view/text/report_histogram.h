/* report --hist: how long the calls to one function took. */
#pragma once

#include "user/view/model/function_stats.h"
#include "user/view/output/output.h"

struct latency_bin {
	uint64_t from_ns;
	uint64_t below_ns;
	uint64_t calls;
};

/* A struct latency_bin for each power of two from the shortest call to the longest. */
GArray *report_histogram_bins(const struct function_row *row);
void report_histogram_print(struct output *output, const struct function_row *row,
			    unsigned trace_gaps);
