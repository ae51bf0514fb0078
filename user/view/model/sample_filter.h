/* Applies a view's filters to sampled stacks. Private to the sample profile. */
#pragma once

#include "user/view/model/sample_profile.h"

struct sample_filter;
/*
 * Fails if an option matches nothing in the trace. Fills in `profile->listed`. The arguments must
 * outlive the filter.
 */
MUST_CHECK struct error *sample_filter_new(const struct trace_source *source,
					   const struct sample_profile *profile,
					   struct sample_filter **out);
void sample_filter_free(struct sample_filter *filter);
DEFINE_AUTO(sample_filter)

/* Sets the frames of the group, for sample_group_free(). False if it is not to be shown. */
bool sample_filter_apply(struct sample_filter *filter, struct sample_group *group);
void sample_group_free(struct sample_group *group);
