/* How every command that reads a trace opens it. */
#pragma once

#include "user/cli/options/config.h"

static inline MUST_CHECK struct error *open_reader(const struct config *config, struct reader **out)
{
	struct reader_options options = config->reader;

	options.symbol_directory = config->record.symbol_directory;
	options.no_values = config->view.no_args;
	return reader_new(config->directory, &config->filter, &options, out);
}
