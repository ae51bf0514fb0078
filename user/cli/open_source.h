/* How the commands that can show samples describe their trace. */
#pragma once

#include "user/cli/options/config.h"
#include "user/view/options/trace_source.h"

/* For a view that sums up, and so has no use for values. */
struct trace_source source_of(const struct config *config);
