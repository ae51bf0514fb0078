/* The rows of a diff of samples: the samples of one kind in both traces, summed by the sort keys.
 */
#pragma once

#include "user/view/diff/sample_pair.h"
#include "user/view/diff/threshold.h"
#include "user/view/model/sample_table.h"

enum sample_measure {
	MEASURE_OWN, /* see sample_owner(); with --no-children it is the self time */
	MEASURE_SELF,
	MEASURE_CHILDREN,
	MEASURE_COUNT,
};

struct sample_diff_row {
	/* These three tell rows apart. One that the keys leave out is NULL. */
	const char *comm;
	const char *module;
	const struct trace_function *function;

	const struct trace_function *base_function; /* NULL if the base's rows lack it */
	struct sample_tally tallies[MEASURE_COUNT][2];
	struct change changes[MEASURE_COUNT];
	bool regressed;
	const struct sample_group *counted; /* private: the last group that its children have */
};

struct sample_diff {
	const struct sample_pair *pair;
	const struct report_options *options;
	struct sample_keys keys;
	GPtrArray *rows[SAMPLE_KINDS]; /* sorted; NULL for a kind that is not shown */
};

/* The arguments must outlive the diff. */
MUST_CHECK struct error *sample_diff_new(const struct sample_pair *pair,
					 const struct report_options *options,
					 struct sample_diff **out);
void sample_diff_free(struct sample_diff *diff);

/* What the row shows for one of its keys. */
const char *sample_diff_text(const struct sample_diff_row *row, enum sample_key key);
/* Sets `regressed` in the rows of CPU time, or with --off-cpu in those of blocked time. */
MUST_CHECK struct error *sample_diff_judge(struct sample_diff *diff, struct threshold **out);
/* The set of enum gap that its rows have. */
unsigned sample_diff_gaps(const struct sample_diff *diff);
