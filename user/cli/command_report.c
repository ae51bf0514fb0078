#include "user/cli/commands.h"

struct error *command_report(const struct config *config)
{
	return error_new("cannot read %s: report is not built yet", config->directory);
}

struct error *command_graph(const struct config *config)
{
	return error_new("cannot read %s: graph is not built yet", config->directory);
}

struct error *command_tui(const struct config *config)
{
	return error_new("cannot read %s: tui is not built yet", config->directory);
}
