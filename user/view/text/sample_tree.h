/* The call tree beneath a row of the sample report, drawn as simpleperf draws it. */
#pragma once

#include "user/view/model/sample_table.h"
#include "user/view/options/report_options.h"
#include "user/view/output/output.h"

/* `listed` says by frame which functions have rows. */
void sample_tree_print(struct output *output, const struct sample_row *row,
		       const struct sample_layout *layout, const bool *listed);

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * part / whole : 0;
}
