/* The tui command: a trace's graphs, report and info on a terminal. */
#pragma once

#include "user/view/model/summary.h"
#include "user/view/options/report_options.h"

/* Reads the whole trace and returns when the user quits. */
MUST_CHECK struct error *tui_run(const struct trace_source *source,
				 const struct report_options *options);
