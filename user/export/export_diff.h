/* What dump --diff compares: two traces, read whole, and the diff of their call graphs. */
#pragma once

#include "user/export/export.h"
#include "user/view/diff/graph_diff.h"

/* Arrays of two are indexed by DIFF_COLUMN_BASE and DIFF_COLUMN_OTHER. */
struct export_diff {
	struct export_job jobs[2];   /* they have no output */
	struct sample_pair *samples; /* NULL if the diff is of calls */
	struct call_graph *graphs[2];
	struct graph_diff *merged;
	char *scale_text; /* NULL if the other trace's times are as they were measured */
};

MUST_CHECK struct error *export_diff_new(const struct trace_source *source,
					 const struct report_options *options,
					 struct export_diff **out);
void export_diff_free(struct export_diff *diff);
DEFINE_AUTO(export_diff)

/* As export_caveats(), with the name of its trace before each. */
char **export_diff_caveats(const struct export_diff *diff);
/* The set of enum gap that either trace has. */
unsigned export_diff_gaps(const struct export_diff *diff);
