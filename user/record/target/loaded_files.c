#include "user/record/target/loaded_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/plan/uretprobe_safety.h"
#include "user/proc/proc.h"
#include "user/record/target/cpu_shadow_stacks.h"
#include "user/record/target/unprobeable.h"

#define MADE_UP_STRIDE (UINT64_C(1) << 36)
#define MADE_UP_TOP (UINT64_C(1) << 47)

struct loaded_files {
	struct plan *plan;
	GHashTable *seen; /* device and inode as in maps -> module, NULL if it is unusable */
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
	g_hash_table_unref(files->seen);
	g_free(files);
}

static char *file_key(int fd)
{
	struct stat status = { 0 };

	fstat(fd, &status);
	return g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

static bool runs_loader(int pid)
{
	AUTO(binary) struct binary *exe = NULL;
	int fd = proc_open(pid, "exe", O_RDONLY);

	if (fd >= 0)
		error_free(binary_new(fd, "exe", &exe));
	return exe && exe->is_loader;
}

/* The kernel knows only of the loader when that is run with a program as its argument. */
static bool is_program(const struct binary *binary, bool is_exe, int pid)
{
	return is_exe ? !binary->is_loader : pid && binary->is_executable && runs_loader(pid);
}

/* Takes `fd` over. `is_exe` says that the kernel starts it, and `pid` is 0 if nothing runs yet. */
static struct error *add_file(struct plan *plan, int fd, const char *path, int root_fd, bool is_exe,
			      int pid, struct module **out)
{
	g_autofree char *key = file_key(fd);
	struct binary *binary;

	*out = g_hash_table_lookup(plan->modules, key);
	if (*out) {
		close(fd);
		return NULL;
	}
	TRY(binary_new(fd, path, &binary));
	binary->refuses_probes = unprobeable_on_this_kernel(binary);
	return plan_add_module(plan, key, binary, root_fd, is_program(binary, is_exe, pid), out);
}

static struct error *add_mapped_file(struct loaded_files *files, int pid,
				     const struct proc_mapping *mapping, struct module **out)
{
	g_autofree char *seen_key = proc_mapping_file_key(mapping);
	int fd;

	if (g_hash_table_lookup_extended(files->seen, seen_key, NULL, (void **)out))
		return NULL;
	AUTO(error) struct error *err = proc_open_mapped_file(pid, mapping, &fd);

	/* It has ended or unloaded the file meanwhile, or this is a device. */
	if (err &&
	    (error_code(err) == ENOENT || error_code(err) == ESRCH || error_code(err) == ENOEXEC))
		return NULL;
	if (!err) {
		AUTO(fd) int root = proc_open(pid, "root", O_PATH);
		AUTO(fd) int exe = proc_open(pid, "exe", O_PATH);
		g_autofree char *key = file_key(fd), *exe_key = file_key(exe);
		bool is_exe = g_str_equal(key, exe_key);

		err = add_file(files->plan, fd, mapping->path, root, is_exe, pid, out);
		/* JIT compilers map files that are not ELF. */
		if (!*out && !is_exe)
			error_free(TAKE(err));
	}
	g_hash_table_insert(files->seen, TAKE(seen_key), *out);
	return TAKE(err);
}

struct error *loaded_files_of_process(struct loaded_files *files, int pid, GArray **mappings)
{
	g_autoptr(GArray) lines = NULL;
	struct error *first_error = NULL;

	*mappings = ARRAY_NEW(struct mapping);
	if (!files->plan->is_empty)
		TRY(cpu_shadow_stacks_check_process(pid));
	TRY(proc_code_mappings(pid, &lines));
	ARRAY_FOREACH (const struct proc_mapping, line, lines) {
		struct mapping mapping = { .start = line->start,
					   .end = line->end,
					   .is_kernels = g_str_equal(line->path, "[vdso]") ||
							 g_str_equal(line->path, "[sigpage]") };
		AUTO(error)
		struct error *err =
			line->inode ? add_mapped_file(files, pid, line, &mapping.module) : NULL;

		if (!first_error)
			first_error = TAKE(err);
		if (mapping.module &&
		    !proc_mapping_bias(line, mapping.module->binary, &mapping.bias))
			mapping.module = NULL;
		g_array_append_val(*mappings, mapping);
	}
	AUTO(error)
	struct error *unsafe = files->plan->options.uretprobes && !files->plan->is_empty
				       ? uretprobes_withhold(*mappings)
				       : NULL;

	return first_error ?: TAKE(unsafe);
}

static struct error *add_path(struct loaded_files *files, const char *path, bool is_exe,
			      struct module **out)
{
	g_autofree char *real = realpath(path, NULL);
	int fd = real ? open_regular_file(AT_FDCWD, real) : -1;

	if (fd < 0)
		return error_hint(error_errno(errno, "cannot read %s", path),
				  "name a program that you may read");
	AUTO(fd) int root = open("/", O_PATH | O_CLOEXEC);

	return add_file(files->plan, fd, real, root, is_exe, 0, out);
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
				struct memory_map *map)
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

		TRY(add_path(files, path, false, &library));
		g_assert(library);
		lay_out(mappings, library);
	}
	memory_map_set(map, mappings);
	return NULL;
}

struct error *loaded_files_add_libraries(struct loaded_files *files, struct module *program,
					 struct memory_map *map)
{
	return add_listed(files, program, (char *[]){ "ldd", program->binary->path, NULL }, map);
}

/* The loader's options that take no value. */
static bool is_loader_flag(const char *word)
{
	return g_str_equal(word, "--inhibit-cache") || g_str_equal(word, "--");
}

struct error *loaded_files_add_command(struct loaded_files *files, const char *path,
				       char **arguments, struct memory_map *map)
{
	g_autoptr(GPtrArray) lister = g_ptr_array_new_null_terminated(0, NULL, TRUE);
	struct module *program = NULL;

	TRY(loaded_files_add_program(files, path, &program));
	g_assert(program);
	if (!program->binary->is_loader)
		return loaded_files_add_libraries(files, program, map);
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
	return add_listed(files, program, (char **)lister->pdata, map);
}
