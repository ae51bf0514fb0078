#include "user/record/target.h"

#include "user/base/containers.h"
#include "user/plan/unmatched.h"
#include "user/record/proc.h"

#define MAX_LAUNCHER_CODE (2 << 20)

struct error *target_plan_new(const struct record_options *options,
			      const struct filter_options *filter, struct plan **out)
{
	struct plan_options plan_options = {
		.filter = filter,
		.symbol_directory = options->symbol_directory,
		.nest_libcall = options->nest_libcall,
		.uretprobes = options->exits == EXITS_URETPROBE,
		.source_lines = options->source_lines,
		.hold_spawns = !options->pids,
	};

	if (options->symbol_directory &&
	    !g_file_test(options->symbol_directory, G_FILE_TEST_IS_DIR))
		return error_hint(
			error_new("--with-syms: %s is not a directory", options->symbol_directory),
			"name the directory that holds the symbol files");
	return plan_new(&plan_options, out);
}

struct error *target_check_choice(const struct record_options *options, char **command)
{
	if (options->pids && *command)
		return error_hint(error_new("both -p and the command '%s' were given", *command),
				  "give one of them; several ids are written -p PID,PID");
	if (!options->pids && !*command)
		return error_hint(error_new("nothing to trace"), "give a command, or -p PID");
	return NULL;
}

struct error *target_plan_processes(struct plan *plan, struct loaded_files *files, GArray *pids,
				    struct memory_map *map)
{
	ARRAY_FOREACH (const int, pid, pids) {
		g_autoptr(GArray) mappings = NULL;

		TRY(proc_check(*pid));
		TRY(loaded_files_of_process(files, *pid, &mappings));
		memory_map_set(map, mappings);
	}
	return plan_check_patterns(plan, MATCH_IF_LOADED);
}

/* Shells, env, taskset and plug-in hosts: what the user means may not be loaded yet. */
static bool may_be_launcher(struct module *program)
{
	static const char *const loaders[] = { "exec*", "posix_spawn*", "system",
					       "popen", "dlopen",	NULL };

	return program->binary->code_size <= MAX_LAUNCHER_CODE &&
	       imports_any(module_imports(program), loaders);
}

struct error *target_plan_program(struct plan *plan, struct loaded_files *files, const char *path,
				  struct module **program)
{
	AUTO(memory_map) struct memory_map *map = memory_map_new(plan->anonymous, NULL);

	TRY(loaded_files_add_program(files, path, program));
	if (plan_has_unmatched(plan) || plan->options.uretprobes)
		TRY(loaded_files_add_libraries(files, *program, map));
	return may_be_launcher(*program) ? NULL : plan_check_patterns(plan, MATCH_IF_LOADED);
}
