/* Parses the command line. */
#pragma once

#include "user/cli/options/config.h"

/*
 * Fills a zeroed config, whose strings then last as long as the process. The first of `commands` is
 * the default.
 */
MUST_CHECK struct error *config_parse(struct config *config, const struct command_spec *commands,
				      char **argv);
/*
 * Adds the options that a script asks of a recording. It may choose calls and values, but not
 * files or processes, since bputrace has privileges that the script lacks.
 */
MUST_CHECK struct error *config_add_script_options(struct config *config, const char *line);
