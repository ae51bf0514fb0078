#include "user/cli/commands.h"

struct error *command_plan(const struct config *config)
{
	return error_new("cannot read %s: plan is not built yet", config->directory);
}

struct error *command_doctor(const struct config *config)
{
	return error_new("cannot read %s: doctor is not built yet", config->directory);
}

struct error *command_live(const struct config *config, int *exit_status)
{
	*exit_status = 1;
	return error_new("cannot write %s: live is not built yet", config->directory);
}

struct error *command_record(const struct config *config, int *exit_status)
{
	*exit_status = 1;
	return error_new("cannot write %s: record is not built yet", config->directory);
}
