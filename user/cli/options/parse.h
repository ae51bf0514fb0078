/* From the command line to a config. */
#pragma once

#include "user/cli/options/config.h"

struct command_spec {
	const char *name; /* NULL ends the table */
	enum command command;
	const char *operands;
	const char *help;
};

extern const struct command_spec command_table[];

/* Fills a zeroed config. What it points to lasts as long as the process. */
MUST_CHECK struct error *config_parse(struct config *config, char **argv);
