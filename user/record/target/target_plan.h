/* Checks and plans what the user asked to trace, and says afterwards what was left out. */
#pragma once

#include "user/record/outcome/outcome.h"
#include "user/record/request/record_options.h"
#include "user/record/target/loaded_files.h"

MUST_CHECK struct error *target_plan_new(const struct record_options *options,
					 const struct filter_options *filter, struct plan **out);
/* Fails unless exactly one of a command and -p is given. */
MUST_CHECK struct error *target_check_choice(const struct record_options *options, char **command);
/* As launch_find_program(), and a script's interpreters must be there too. */
MUST_CHECK struct error *target_find_command(const char *name, char **path, bool *is_script);
/* Plans the files of running processes, and leaves the mappings of the last one in `code`. */
MUST_CHECK struct error *target_plan_processes(struct plan *plan, struct loaded_files *files,
					       GArray *pids, struct process_code *code);
/* A pattern that matches nothing is an error, unless the program may run or load other code. */
MUST_CHECK struct error *target_plan_program(struct plan *plan, struct loaded_files *files,
					     const char *path, struct module **program);
void target_note_gaps(struct plan *plan, struct outcome *outcome);
