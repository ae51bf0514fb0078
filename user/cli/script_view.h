/* A script as a view: it starts from the command line, and reads a trace that may be growing. */
#pragma once

#include "user/cli/options/config.h"
#include "user/script/script.h"

enum script_timing script_view_timing(const struct config *config);
/* Starts the script of -S. For a recording, the options in its source are added to `config`. */
MUST_CHECK struct error *script_view_start(struct config *config, struct script **out);
/* Returns when the trace or the script has ended. script_wait() comes next. */
MUST_CHECK struct error *script_view_feed(const struct config *config, struct script *script);
