#include "user/cli/commands.h"

struct error *command_dump(const struct config *config)
{
	return error_new("cannot read %s: dump is not built yet", config->directory);
}
