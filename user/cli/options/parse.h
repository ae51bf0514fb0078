/* Parses the command line. */
#pragma once

#include "user/cli/options/config.h"

/*
 * Fills a zeroed config, whose strings then last as long as the process. The first of `commands` is
 * the default.
 */
MUST_CHECK struct error *config_parse(struct config *config, const struct command_spec *commands,
				      char **argv);
