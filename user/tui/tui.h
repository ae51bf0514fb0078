/* The tui command: a trace's graphs, report and info on a terminal. */
#pragma once

#include "user/view/report_options.h"
#include "user/view/summary.h"

/* Reads the whole trace and returns when the user quits. */
MUST_CHECK struct error *tui_run(const struct trace_source *source,
				 const struct report_options *options);
