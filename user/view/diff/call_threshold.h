/* Applies --diff-threshold to a report of calls. */
#pragma once

#include "user/view/diff/threshold.h"
#include "user/view/model/report_table.h"

/* Fails if the first sort key cannot be judged. Call it before a long trace is read. */
MUST_CHECK struct error *call_threshold_check(const struct report_table *table);
/* Sets `regressed` in the rows of a filled table. The summaries need their histograms. */
MUST_CHECK struct error *call_threshold_apply(struct report_table *table,
					      const struct summary *base,
					      const struct summary *other, struct threshold **out);
