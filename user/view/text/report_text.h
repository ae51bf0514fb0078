/* A report as uftrace lays it out. */
#pragma once

#include "user/view/model/report_table.h"
#include "user/view/output/output.h"

/* `other` is NULL except in a diff. */
void report_text_print(struct output *output, const struct report_table *table,
		       const struct summary *base, const struct summary *other);
/* One row, without its newline. */
void report_text_row(struct output *output, const struct report_table *table,
		     const struct report_row *row);
/* " [file:line]", if the function has one. */
void report_text_source(struct output *output, const struct trace_function *function);
