/* A report for programs: a JSON array of flat objects, or CSV under a line of titles. */
#pragma once

#include "user/view/model/report_table.h"
#include "user/view/output/output.h"

void report_data_print(struct output *output, const struct report_table *table);
/* `rows` holds struct function_row. */
void report_data_print_histograms(struct output *output, enum report_format format,
				  const GPtrArray *rows, unsigned trace_gaps);
