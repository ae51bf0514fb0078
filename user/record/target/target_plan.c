#include "user/record/target/target_plan.h"

#include <errno.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/base/warnings.h"
#include "user/plan/js/js_probes.h"
#include "user/plan/model/watched.h"
#include "user/plan/unmatched.h"
#include "user/proc/proc.h"
#include "user/record/target/cpu_shadow_stacks.h"
#include "user/record/target/exec_file.h"
#include "user/record/target/js_target.h"
#include "user/record/target/launch.h"
#include "user/record/target/unprobeable.h"
#include "user/runtime/namer/namer_ops.h"

#define MAX_LAUNCHER_CODE (2 << 20)
/* With more, the process is hardly a service with workers, but the likes of init. */
#define MAX_DESCENDANTS 256

static const char *reason_against_stubs(const struct record_options *options)
{
	if (options->pids)
		return "an attached process is never patched";
	if (options->engine == ENGINE_UPROBE)
		return "of --engine=uprobe";
	return overhead_limit(options) > 0 ? "the governor has to be able to take probes out"
					   : NULL;
}

struct error *target_plan_new(const struct record_options *options,
			      const struct filter_options *filter, struct plan **out)
{
	struct plan_options plan_options = {
		.filter = filter,
		.symbol_directory = options->symbol_directory,
		.reason_against_stubs = reason_against_stubs(options),
		.mutes_large_programs = mutes_large_programs(options, filter->min_time_ns, false),
		.watch = options->watch,
		.js = options->js,
		.nest_libcall = options->nest_libcall,
		.kernel = options->kernel,
		.sampled = sampling_is_on(&options->sampling),
		.uretprobes = options->exits == EXITS_URETPROBE,
		.source_lines = options->source_lines,
		.governed = options->pids && overhead_limit(options) > 0,
		.hold_spawns = !options->pids,
		.defers_bodies = !options->pids && overhead_limit(options) <= 0,
	};

	if (options->symbol_directory &&
	    !g_file_test(options->symbol_directory, G_FILE_TEST_IS_DIR))
		return error_hint(
			error_new("--with-syms: %s is not a directory", options->symbol_directory),
			"name the directory that holds the symbol files");
	return plan_new(&plan_options, out);
}

static struct error *check_runnable(const char *user, const char *role, const char *path)
{
	if (access(path, X_OK) == 0)
		return NULL;
	return error_hint(error_errno(errno, "cannot run %s: its %s %s", user, role, path),
			  "install that, or run bputrace where it is installed");
}

/* The exec would fail too, but only after an earlier trace has made way. */
static struct error *check_interpreters(const char *path, unsigned depth)
{
	g_autofree char *interpreter = script_interpreter(path);

	if (!interpreter)
		return NULL;
	if (g_str_has_suffix(interpreter, "\r") && access(interpreter, F_OK))
		return error_hint(error_new("%s has Windows line ends", path),
				  "convert it with dos2unix");
	if (!*interpreter)
		return error_hint(error_new("%s names no interpreter", path),
				  "start it with a line such as #!/bin/sh");
	if (depth == MAX_INTERPRETERS)
		return error_hint(error_new("interpreters nest too deep at %s", path),
				  "name a compiled program after #!");
	TRY(check_runnable(path, "interpreter", interpreter));
	return check_interpreters(interpreter, depth + 1);
}

struct error *target_find_command(const char *name, char **path, bool *is_script)
{
	TRY(launch_find_program(name, path, is_script));
	return *is_script ? check_interpreters(*path, 0) : NULL;
}

static struct error *check_startable(const struct binary *program, const char *path)
{
	if (!binary_is_code(program, program->entry) || !program->entry)
		return error_hint(error_new("%s is a library", path),
				  "trace a program that loads it, with -F FUNC@%s", program->name);
	return program->loader ? check_runnable(path, "loader", program->loader) : NULL;
}

struct error *target_check_choice(const struct record_options *options, char **command)
{
	if (options->pids && *command)
		return error_hint(error_new("both -p and the command '%s' were given", *command),
				  "give one of them; several ids are written -p PID,PID");
	if (!options->pids && !*command)
		return error_hint(error_new("nothing to trace"), "give a command, or -p PID");
	TRY(js_target_check_options(options));
	return proc_check_mounted();
}

static bool has_pid(GArray *pids, int wanted)
{
	ARRAY_FOREACH (const int, pid, pids) {
		if (*pid == wanted)
			return true;
	}
	return false;
}

/* Leaves out those that have ended, and those that could not be traced safely or at all. */
static struct error *add_descendants(GArray *pids, int ancestor)
{
	g_autoptr(GArray) descendants = proc_descendants(ancestor);

	if (descendants->len > MAX_DESCENDANTS)
		return error_hint(
			error_new("process %d has %u descendants, and at most %d are followed",
				  ancestor, descendants->len, MAX_DESCENDANTS),
			"add --no-follow, and name the ones that matter with -p PID,PID");
	ARRAY_FOREACH (const int, pid, descendants) {
		AUTO(error)
		struct error *err = proc_check(*pid) ?: cpu_shadow_stacks_check_threads(*pid);

		if (!err && !has_pid(pids, *pid))
			g_array_append_val(pids, *pid);
		else if (err && thread_status(*pid, *pid).is_live)
			warn_missing("a child is not traced: %s", error_text(err));
	}
	return NULL;
}

struct error *target_list_processes(const struct record_options *options, GArray **pids)
{
	if (!options->pids)
		return NULL;
	*pids = g_array_copy(options->pids);
	ARRAY_FOREACH (const int, pid, options->pids) {
		TRY(proc_check(*pid));
		if (!options->no_follow)
			TRY(add_descendants(*pids, *pid));
	}
	return NULL;
}

/* The kernel takes a probed instruction from the file, which would undo half of a patch. */
static struct error *check_unpatched(int pid, GArray *mappings)
{
	ARRAY_FOREACH (const struct mapping, mapping, mappings) {
		if (mapping->is_stubs)
			return error_hint(
				error_new(
					"process %d has the stubs of the recording that launched it, and a probe could crash it",
					pid),
				"sample it with -g or stalls, restart it, or launch it with --engine=uprobe");
	}
	return NULL;
}

struct error *target_plan_processes(struct plan *plan, struct loaded_files *files,
				    const struct record_options *options, GArray *pids,
				    struct process_code *code)
{
	for (unsigned i = 0; i < pids->len; i++) {
		g_autoptr(GArray) mappings = NULL;
		int pid = g_array_index(pids, int, i);

		if (!plan->is_empty)
			TRY(cpu_shadow_stacks_check_threads(pid));
		AUTO(error) struct error *err = loaded_files_of_process(files, pid, &mappings);

		if (err && i < options->pids->len)
			return TAKE(err);
		if (err)
			warn_missing("not traced: %s", error_text(err));
		if (!plan->is_empty)
			TRY(check_unpatched(pid, mappings));
		if (!i)
			process_code_set(code, mappings);
	}
	TRY(unprobeable_check(plan));
	TRY(watched_check(plan));
	return plan_check_patterns(plan, MATCH_IF_LOADED);
}

/* In a shell, env, taskset or a plug-in host, the code that the user means is not loaded yet. */
static bool may_be_launcher(struct module *program)
{
	static const char *const loaders[] = { "exec*", "posix_spawn*", "system",
					       "popen", "dlopen",	NULL };

	return program->binary->is_loader || (program->binary->code_size <= MAX_LAUNCHER_CODE &&
					      imports_any(module_imports(program), loaders));
}

struct error *target_plan_program(struct plan *plan, struct loaded_files *files, const char *path,
				  bool needs_libraries, struct module **program)
{
	AUTO(process_code) struct process_code *code = process_code_new(plan, NULL, NULL);

	TRY(loaded_files_add_program(files, path, program));
	TRY(unprobeable_check_cpu((*program)->binary));
	TRY(check_startable((*program)->binary, path));
	if (!plan->is_empty)
		TRY(cpu_shadow_stacks_check_program((*program)->binary));
	if (needs_libraries || plan_has_unmatched(plan) || plan->options.uretprobes ||
	    (plan->options.js && !plan_js_engine(plan)))
		TRY(loaded_files_add_libraries(files, *program, code));
	TRY(js_target_check_program(plan, path));
	TRY(unprobeable_check(plan));
	if (may_be_launcher(*program))
		return NULL;
	TRY(watched_check(plan));
	return plan_check_patterns(plan, MATCH_IF_LOADED);
}

static bool has_unnamed_calls(const struct module *module)
{
	POINTERS_FOREACH (const struct function, function, module->plan->functions) {
		/* `values_final` shows that the function went into the trace. */
		if (function->plan->values_final && !function->import &&
		    g_str_has_prefix(function->name, module->binary->name) &&
		    g_str_has_prefix(function->name + strlen(module->binary->name), "+0x"))
			return true;
	}
	return false;
}

static void note_stripped_files(const struct plan *plan)
{
	g_autoptr(GSList) names = NULL;
	g_autoptr(GString) list = g_string_new(NULL);

	POINTERS_FOREACH (const struct module, module, plan->modules) {
		if (module->binary && !module->is_stdlib && has_unnamed_calls(module))
			names = g_slist_insert_sorted(names, (char *)module->binary->name,
						      (GCompareFunc)strcmp);
	}
	for (GSList *name = names; name; name = name->next)
		g_string_append_printf(list, "%s%s", (char *)name->data, name->next ? ", " : "");
	if (names)
		debug_file_warn_stripped(list->str);
}

void target_note_gaps(struct plan *plan, struct outcome *outcome)
{
	g_autoptr(GPtrArray) uncalled = plan_describe_uncalled(plan);

	POINTERS_FOREACH (const char, sentence, uncalled)
		outcome_inform(outcome, "%s", sentence);
	note_stripped_files(plan);
	unprobeable_note(plan, outcome);
	if (plan->roots_are_live_calls)
		outcome_note(
			outcome,
			"the program is too large to probe whole under --max-overhead, so only what its open calls led to was traced; choose with -F, or use --max-overhead=off");
	if (plan->lacks_libcalls)
		outcome_note(
			outcome,
			"the program is too large to probe its library calls under --max-overhead; --max-overhead=off would show them");
}

bool target_has_opaque_code(const struct plan *plan, const struct outcome *outcome)
{
	POINTERS_FOREACH (const struct module, module, plan->modules) {
		if ((module->runtime->namer && module->runtime->namer->name_site) ||
		    module->runtime->evaluator_part ||
		    (module->is_program && module->binary->arch->has_thumb))
			return true;
	}
	return g_hash_table_size(outcome->muted) || g_hash_table_size(outcome->children_unseen);
}
