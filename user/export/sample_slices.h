/*
 * Puts samples on a timeline, as entries and exits of the kind FUNCTION_SAMPLED among the reader's
 * events. They nest in the calls, and are in time order within each thread.
 */
#pragma once

#include "user/export/export.h"

/* What a slice's name begins with, to mark it as an estimate. */
#define SAMPLE_SLICE_MARK "~ "

struct sample_slices;
/* Leaves `*out` NULL if there are no samples to show. The reader must outlive it. */
MUST_CHECK struct error *sample_slices_new(const struct reader *reader,
					   const struct trace_source *source,
					   struct sample_slices **out);
void sample_slices_free(struct sample_slices *slices);
DEFINE_AUTO(sample_slices)

bool sample_slices_next(struct sample_slices *slices, struct export_job *job, struct event *event);
/* The function with this index, or NULL past the last. Accepts NULL. */
const struct trace_function *sample_slices_function(const struct sample_slices *slices,
						    unsigned index);

/* The name of a slice of any kind, for g_free(). */
static inline char *slice_name(const struct trace_function *function)
{
	return g_strconcat(function->kind == FUNCTION_SAMPLED ? SAMPLE_SLICE_MARK : "",
			   function->name, NULL);
}

/* Takes the place of export_next() in a timeline. */
static inline bool export_next_with_samples(struct export_job *job, struct event *event)
{
	return G_UNLIKELY(job->slices) ? sample_slices_next(job->slices, job, event)
				       : export_next(job, event);
}
