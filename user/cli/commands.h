/* The commands. Only main prints their errors. */
#pragma once

#include "user/cli/options/config.h"

/* Dispatch, --help, the man page and the completions all come from this table. */
extern const struct command_spec command_table[];

MUST_CHECK struct error *command_live(const struct config *config, int *exit_status);
MUST_CHECK struct error *command_record(const struct config *config, int *exit_status);
MUST_CHECK struct error *command_script(const struct config *config, int *exit_status);
MUST_CHECK struct error *command_top(const struct config *config, int *exit_status);
MUST_CHECK struct error *command_stalls(const struct config *config, int *exit_status);
MUST_CHECK struct error *command_plan(const struct config *config);
MUST_CHECK struct error *command_doctor(const struct config *config);
MUST_CHECK struct error *command_replay(const struct config *config);
MUST_CHECK struct error *command_report(const struct config *config);
MUST_CHECK struct error *command_graph(const struct config *config);
MUST_CHECK struct error *command_info(const struct config *config);
MUST_CHECK struct error *command_dump(const struct config *config);
MUST_CHECK struct error *command_tui(const struct config *config);
