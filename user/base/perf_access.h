/* Explains why the kernel refuses a perf event. */
#pragma once

#include "user/base/error.h"

/* For a perf_event_open() that failed with this errno value. */
NEW_ERROR struct error *perf_open_error(int code);
/* Fails unless this process may open the clock events that samples and stack dumps need. */
MUST_CHECK struct error *perf_check_clock(void);
