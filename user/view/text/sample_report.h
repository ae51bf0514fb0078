/* The report of samples, in simpleperf's layout or as records. */
#pragma once

#include "user/view/model/sample_profile.h"
#include "user/view/options/report_options.h"
#include "user/view/output/output.h"

/* Refuses the options that no report of samples takes. */
MUST_CHECK struct error *sample_report_check(const struct report_options *options);

struct sample_report;
/* The arguments must outlive the report. */
MUST_CHECK struct error *sample_report_new(const struct sample_profile *profile,
					   const struct report_options *options,
					   struct sample_report **out);
void sample_report_free(struct sample_report *report);

void sample_report_print(const struct sample_report *report, struct output *output);
/* Says on stderr what JSON or CSV figures lack. The text layout says so in its heading. */
void sample_report_warn(const struct sample_report *report);
/* The set of enum gap that its rows have. */
unsigned sample_report_gaps(const struct sample_report *report);
