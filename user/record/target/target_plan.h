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
/* The ids that -p names, followed by those of their descendants. Leaves `*pids` NULL without -p. */
MUST_CHECK struct error *target_list_processes(const struct record_options *options, GArray **pids);
/* Plans the files of those processes, and leaves the mappings of the first one in `code`. */
MUST_CHECK struct error *target_plan_processes(struct plan *plan, struct loaded_files *files,
					       const struct record_options *options, GArray *pids,
					       struct process_code *code);
/*
 * A pattern that matches nothing is an error, unless the program may run or load other code. Its
 * libraries are planned now only if a pattern or the caller needs that.
 */
MUST_CHECK struct error *target_plan_program(struct plan *plan, struct loaded_files *files,
					     const char *path, bool needs_libraries,
					     struct module **program);
void target_note_gaps(struct plan *plan, struct outcome *outcome);
/* Whether the target has run code, or maps code, whose calls no probe shows. */
bool target_has_opaque_code(const struct plan *plan, const struct outcome *outcome);
