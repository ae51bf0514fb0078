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
#define UFTRACE_DIRECTORY "uftrace.data"

/* Without a trace of our own, views look where uftrace does. */
static void find_default_trace(struct config *config)
{
	if (config->directory != default_directory ||
	    g_file_test(default_directory, G_FILE_TEST_EXISTS))
		return;
	if (g_file_test(UFTRACE_DIRECTORY, G_FILE_TEST_IS_DIR)) {
		config->directory = UFTRACE_DIRECTORY;
		if (isatty(STDERR_FILENO))
			notice("there is no %s; reading " UFTRACE_DIRECTORY, default_directory);
	} else if (g_file_test("info", G_FILE_TEST_IS_REGULAR) &&
		   g_file_test("task.txt", G_FILE_TEST_IS_REGULAR)) {
		config->directory = ".";
	}
}

static struct error *run(struct config *config, int *exit_status)
{
	if (config->filter.list_events)
		return command_plan(config);
	if ((config->command->bit & CMD_VIEWS & ~CMD_LIVE) && !config->script.records)
		find_default_trace(config);
	if (config->command->record)
		return config->command->record(config, exit_status);
	return config->command->run(config);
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
		help_print(command_table, NULL);
		return EXIT_USAGE;
	}
	struct error *err = config_parse(&config, command_table, argv);

	if (err)
		return fail(err, EXIT_USAGE);
	config.record.prints_result =
		config.show_times || (config.command && config.command->bit != CMD_RECORD);
	if (!config.command || config.show_help)
		help_print(command_table, config.command);
	else if (config.show_version)
		puts("bputrace " VERSION);
	else
		err = run(&config, &exit_status);
	int status = err ? fail(err, EXIT_FAILURE) : strict_finish(exit_status);

	/*
	 * Die of the signal even after an error, such as a pattern that had not matched by the time
	 * of a Ctrl-C.
	 */
	if (exit_status < 0)
		own_signal_die(-exit_status);
	return status;
}
