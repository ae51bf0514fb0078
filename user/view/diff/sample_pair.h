/* The samples of two traces, with their functions paired and the scale between them. */
#pragma once

#include "user/view/diff/change.h"
#include "user/view/diff/scale.h"
#include "user/view/model/sample_profile.h"
#include "user/view/options/report_options.h"

/* Arrays of two are indexed by DIFF_COLUMN_BASE and DIFF_COLUMN_OTHER. */
struct sample_pair {
	struct sample_profile *profiles[2];
	GHashTable *partners; /* from function_pairs_new(), of identities */
	struct scale scale;
};

/* Leaves `*out` NULL if neither trace is to show samples. */
MUST_CHECK struct error *sample_pair_new(const struct trace_source *source,
					 const struct report_options *options,
					 struct sample_pair **out);
void sample_pair_free(struct sample_pair *pair);
DEFINE_AUTO(sample_pair)

/* Returns what stands for a function in both traces: the other trace's, if that has it. */
const struct trace_function *sample_pair_function(const struct sample_pair *pair,
						  enum diff_column side,
						  const struct trace_function *function);

/*
 * Returns the frame that a stack's time is charged to: the innermost that is listed, of a script if
 * it has one, and else of the program. So a function owns the runtime and system code beneath it.
 */
const struct trace_function *sample_owner(const struct sample_profile *profile,
					  const struct sample_group *group);

/* Some samples of one trace. */
struct sample_tally {
	uint64_t count;
	uint64_t weight_ns;
	double squares; /* of their weights */
};

void sample_tally_add(struct sample_tally *tally, const struct sample_group *group);
struct change sample_pair_change(const struct sample_pair *pair, enum sample_kind kind,
				 const struct sample_tally tallies[2]);
