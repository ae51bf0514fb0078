#include <stdio.h>
#include <stdlib.h>

#include "user/base/text.h"
#include "user/cli/commands.h"
#include "user/cli/options/help.h"
#include "user/cli/options/parse.h"
#include "user/cli/strict.h"
#include "user/record/target/descriptors.h"
#include "user/record/target/own_signals.h"

#define EXIT_USAGE 2

static struct error *run(const struct config *config, int *exit_status)
{
	if (config->filter.list_events)
		return command_plan(config);
	switch (config->command) {
	case CMD_LIVE:
		return command_live(config, exit_status);
	case CMD_RECORD:
		return command_record(config, exit_status);
	case CMD_TOP:
		return command_top(config, exit_status);
	case CMD_PLAN:
		return command_plan(config);
	case CMD_REPLAY:
		return command_replay(config);
	case CMD_REPORT:
		return command_report(config);
	case CMD_GRAPH:
		return command_graph(config);
	case CMD_INFO:
		return command_info(config);
	case CMD_DUMP:
		return command_dump(config);
	case CMD_TUI:
		return command_tui(config);
	case CMD_DOCTOR:
		return command_doctor(config);
	}
	g_assert_not_reached();
}

static int fail(struct error *err, int exit_status)
{
	notice("%s", error_text(err));
	error_free(err);
	return exit_status;
}

int main(int argc, char **argv)
{
	static struct config config;
	int exit_status = EXIT_SUCCESS;

	descriptors_reserve_standard();
	if (argc < 2) {
		help_print(0);
		return EXIT_USAGE;
	}
	struct error *err = config_parse(&config, argv);

	if (err)
		return fail(err, EXIT_USAGE);
	config.record.prints_result = config.command != CMD_RECORD;
	if (config.show_help)
		help_print(config.command);
	else if (config.show_version)
		puts("bputrace " VERSION);
	else
		err = run(&config, &exit_status);
	int status = err ? fail(err, EXIT_FAILURE) : strict_finish(exit_status);

	/* Also after an error, such as a pattern that had matched nothing by the time of a Ctrl-C.
	 */
	if (exit_status < 0)
		own_signal_die(-exit_status);
	return status;
}
