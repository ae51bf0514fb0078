/* Brings the files that a process maps, or that a program will load, into the plan. */
#pragma once

#include "user/plan/planner.h"
#include "user/plan/process_code.h"

struct loaded_files;

struct loaded_files *loaded_files_new(struct plan *plan);
void loaded_files_free(struct loaded_files *files);
DEFINE_AUTO(loaded_files)

/*
 * Sets `*mappings` to the code of a process, as struct mapping. An error is about one file, and
 * comes only once for it: the others are still there. Code that a probe would harm in this process
 * is left out, with an error each time.
 */
MUST_CHECK struct error *loaded_files_of_process(struct loaded_files *files, int pid,
						 GArray **mappings);
/* Plans a program before it runs. */
MUST_CHECK struct error *loaded_files_add_program(struct loaded_files *files, const char *path,
						  struct module **out);
/*
 * Plans a command's program and the libraries that it links to, and lays them out in `code`. If
 * `path` is the loader, the program is among the arguments.
 */
MUST_CHECK struct error *loaded_files_add_command(struct loaded_files *files, const char *path,
						  char **arguments, struct process_code *code);
/* Plans the libraries that it links to, and lays them out in `code` as the loader would. */
MUST_CHECK struct error *loaded_files_add_libraries(struct loaded_files *files,
						    struct module *program,
						    struct process_code *code);
