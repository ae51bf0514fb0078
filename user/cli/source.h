/* Turns the command line into the trace and the filters that a view reads. */
#pragma once

#include "user/cli/options/config.h"
#include "user/view/options/trace_source.h"

/* For a view that sums calls or samples up. Such a view needs no arguments or return values. */
struct trace_source source_of(const struct config *config);
