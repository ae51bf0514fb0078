/* Applies a view's filters to sampled stacks. */
#pragma once

#include "user/trace/read/sample_reader.h"
#include "user/view/options/trace_source.h"

struct sample_filter;
/*
 * Fails if an option matches nothing in the trace. Sets `listed`, by frame index, to whether the
 * frame passes --dsos and --symbols. The arguments must outlive the filter.
 */
MUST_CHECK struct error *sample_filter_new(const struct trace_source *source,
					   const struct sample_reader *samples, bool *listed,
					   struct sample_filter **out);
void sample_filter_free(struct sample_filter *filter);
DEFINE_AUTO(sample_filter)

/* Whether a stack is shown from its outermost frame on, which -F prevents. */
bool sample_filter_selects_roots(const struct sample_filter *filter);
/*
 * Stores the frames to show in `frames`, outermost first, and returns their number. Returns 0 if
 * the sample is filtered out. `frames` must have room for the whole stack.
 */
unsigned sample_filter_apply(struct sample_filter *filter, const struct sample *sample,
			     const struct trace_function **frames);
