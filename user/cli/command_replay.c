#include "user/cli/commands.h"

struct error *command_replay(const struct config *config)
{
	return error_new("cannot read %s: replay is not built yet", config->directory);
}

struct error *command_info(const struct config *config)
{
	return error_new("cannot read %s: info is not built yet", config->directory);
}
