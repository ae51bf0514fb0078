#include "user/record/target/loaded_files.h"

#include <errno.h>
#include <fcntl.h>

#include "user/base/containers.h"
#include "user/plan/place/uretprobe_safety.h"
#include "user/proc/proc.h"
#include "user/record/target/cpu_shadow_stacks.h"
#include "user/record/target/unprobeable.h"

#define MADE_UP_STRIDE (UINT64_C(1) << 36)
#define MADE_UP_TOP (UINT64_C(1) << 47)

struct loaded_files {
	struct plan *plan;
	GHashTable *failed; /* the keys of the files whose error has been reported */
};

struct loaded_files *loaded_files_new(struct plan *plan)
{
	struct loaded_files *files = g_new(struct loaded_files, 1);

	*files = (struct loaded_files){ plan, g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
								    NULL) };
	return files;
}

void loaded_files_free(struct loaded_files *files)
{
	if (!files)
		return;
	g_hash_table_unref(files->failed);
	g_free(files);
}

static struct error *plan_once(struct plan *plan, struct module *module)
{
	if (!module || module->plan)
		return NULL;
	module->binary->refuses_probes = unprobeable_on_this_kernel(module->binary);
	return plan_add_module(plan, module);
}

struct error *loaded_files_of_process(struct loaded_files *files, int pid, GArray **mappings)
{
	AUTO(fd) int root = proc_open(pid, "root", O_PATH);
	struct mapping_source source = { pid, root, .is_late = false };
	g_autoptr(GArray) listing = NULL;
	struct plan *plan = files->plan;
	struct error *first = NULL;

	*mappings = ARRAY_NEW(struct mapping);
	if (!plan->is_empty)
		TRY(cpu_shadow_stacks_check_process(pid));
	TRY(proc_code_mappings(pid, &listing));
	ARRAY_FOREACH (const struct proc_mapping, listed, listing) {
		struct mapping mapping;
		AUTO(error)
		struct error *err = module_cache_map(plan->cache, &source, listed, &mapping);

		if (err && g_hash_table_add(files->failed, proc_mapping_file_key(listed)))
			error_keep_first(&first, TAKE(err));
		error_keep_first(&first, plan_once(plan, mapping.module));
		g_array_append_val(*mappings, mapping);
	}
	if (plan->options.uretprobes && !plan->is_empty)
		error_keep_first(&first, uretprobes_withhold(*mappings));
	return first;
}

static struct error *add_path(struct loaded_files *files, const char *path, bool is_exe,
			      struct module **out)
{
	TRY(module_cache_open(files->plan->cache, path, is_exe, out));
	return plan_once(files->plan, *out);
}

struct error *loaded_files_add_program(struct loaded_files *files, const char *path,
				       struct module **out)
{
	return add_path(files, path, true, out);
}

static void lay_out(GArray *mappings, struct module *module)
{
	uint64_t bias = MADE_UP_TOP - (mappings->len + 1) * MADE_UP_STRIDE;
	struct mapping mapping = {
		.start = bias, .end = bias + module->binary->end, .bias = bias, .module = module
	};

	g_array_prepend_val(mappings, mapping);
}

/* `lister` is a command that prints them as ldd does. */
static struct error *add_listed(struct loaded_files *files, struct module *program, char **lister,
				struct process_code *code)
{
	g_autoptr(GRegex) line = g_regex_new("^\\s*(?:.* => )?(.*/.*) \\(0x",
					     G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GArray) mappings = ARRAY_NEW(struct mapping);
	g_autofree char *listing = NULL;
	g_autoptr(GMatchInfo) match = NULL;

	lay_out(mappings, program);
	if (program->binary->has_interpreter)
		g_spawn_sync(NULL, lister, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
			     NULL, NULL, &listing, NULL, NULL, NULL);
	for (g_regex_match(line, listing ? listing : "", 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *path = g_match_info_fetch(match, 1);
		struct module *library = NULL;
		AUTO(error) struct error *err = add_path(files, path, false, &library);

		/* A library may hold only data, as ICU's does. */
		if (err && error_code(err) == ENODATA)
			continue;
		TRY(TAKE(err));
		g_assert(library);
		lay_out(mappings, library);
	}
	process_code_set(code, mappings);
	return NULL;
}

struct error *loaded_files_add_libraries(struct loaded_files *files, struct module *program,
					 struct process_code *code)
{
	return add_listed(files, program, (char *[]){ "ldd", program->binary->path, NULL }, code);
}

/* The loader's options that take no value. */
static bool is_loader_flag(const char *word)
{
	return g_str_equal(word, "--inhibit-cache") || g_str_equal(word, "--");
}

struct error *loaded_files_add_command(struct loaded_files *files, const char *path,
				       char **arguments, struct process_code *code)
{
	g_autoptr(GPtrArray) lister = g_ptr_array_new_null_terminated(0, NULL, TRUE);
	struct module *program = NULL;

	TRY(loaded_files_add_program(files, path, &program));
	g_assert(program);
	if (!program->binary->is_loader)
		return loaded_files_add_libraries(files, program, code);
	g_ptr_array_add(lister, (char *)path);
	g_ptr_array_add(lister, "--list");
	while (*arguments && g_str_has_prefix(*arguments, "--")) {
		if (!is_loader_flag(*arguments) && arguments[1])
			g_ptr_array_add(lister, *arguments++);
		g_ptr_array_add(lister, *arguments++);
	}
	if (!*arguments)
		return error_hint(error_new("%s is the loader, and has no program to load", path),
				  "name the program after it");
	g_ptr_array_add(lister, *arguments);
	TRY(loaded_files_add_program(files, *arguments, &program));
	return add_listed(files, program, (char **)lister->pdata, code);
}
