/* The report command: a trace summed up by function or by task. */
#pragma once

#include "user/view/model/summary.h"
#include "user/view/options/report_options.h"
#include "user/view/output/output.h"

struct report;
/* Reads the whole trace. The options must outlive the report. */
MUST_CHECK struct error *report_new(const struct trace_source *source,
				    const struct report_options *options, struct report **out);
void report_free(struct report *report);
DEFINE_AUTO(report)

void report_print(const struct report *report, struct output *output);
/* Says on stderr what the figures lack. */
void report_warn(const struct report *report);
/* The set of enum gap that any of its figures has. */
unsigned report_gaps(const struct report *report);
/* Whether a row is above --diff-threshold. report_warn() names it. */
bool report_has_regression(const struct report *report);
