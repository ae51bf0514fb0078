#include "user/sampling/sampled_code.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/proc/proc.h"

#define VDSO "[vdso]"

struct followed {
	int pid;
	int root_fd; /* kept, since a short-lived process is gone before its files are opened */
	GArray *space;
};

struct sampled_code {
	struct sample_writer *samples;
	struct runtimes *runtimes;
	struct outcome *outcome;
	struct filter_options no_filter;
	struct module_options module_options;
	GHashTable *processes; /* by pid */
	GHashTable *files;     /* by device, inode and path; NULL for one that is unusable */
	struct code_file *vdso;
};

static void followed_free(void *pointer)
{
	struct followed *process = pointer;

	fd_cleanup(&process->root_fd);
	g_array_unref(process->space);
	g_free(process);
}

static void free_file(void *file)
{
	code_file_free(file);
}

/* Takes `fd` over. JIT compilers map files that are not ELF. */
static struct code_file *file_from(struct sampled_code *code, int fd, const char *path, int root_fd)
{
	struct binary *binary;
	AUTO(error) struct error *err = binary_new(fd, path, &binary);

	return err ? NULL : code_file_new(binary, root_fd, &code->module_options, code->samples);
}

/* The kernel gives every process of our CPU the one that we have. */
static struct code_file *copy_own_vdso(struct sampled_code *code)
{
	g_autoptr(GArray) mappings = NULL;
	AUTO(error) struct error *err = proc_code_mappings(getpid(), &mappings);
	AUTO(fd) int fd = memfd_create("vdso", MFD_CLOEXEC);

	if (err)
		return NULL;
	ARRAY_FOREACH (const struct proc_mapping, mapping, mappings) {
		if (g_str_equal(mapping->path, VDSO) &&
		    write(fd, (const void *)(uintptr_t)mapping->start,
			  mapping->end - mapping->start) > 0)
			return file_from(code, take_fd(&fd), VDSO, -1);
	}
	return NULL;
}

struct sampled_code *sampled_code_new(struct sample_writer *samples, struct runtimes *runtimes,
				      struct outcome *outcome, const char *symbol_directory)
{
	struct sampled_code *code = g_new0(struct sampled_code, 1);

	code->samples = samples;
	code->runtimes = runtimes;
	code->outcome = outcome;
	/* Samples are named in the C library too, and whatever the filters say. */
	code->module_options = (struct module_options){ .filter = &code->no_filter,
							.symbol_directory = symbol_directory,
							.nest_libcall = true };
	error_free(selector_new(&code->no_filter, &code->module_options.selector));
	code->processes = table_new(followed_free);
	code->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file);
	code->vdso = copy_own_vdso(code);
	return code;
}

void sampled_code_free(struct sampled_code *code)
{
	if (!code)
		return;
	g_hash_table_unref(code->processes);
	g_hash_table_unref(code->files);
	code_file_free(code->vdso);
	selector_free(code->module_options.selector);
	g_free(code);
}

static bool has_inode(int fd, uint64_t inode)
{
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_ino == inode;
}

/* By now the process may have ended, or have mapped something else at that address. */
static int open_file(struct sampled_code *code, const struct followed *process,
		     const struct proc_mapping *mapping)
{
	AUTO(fd) int by_path = open_regular_file(process->root_fd, mapping->path);
	AUTO(fd) int mapped = -1;

	if (has_inode(by_path, mapping->inode))
		return take_fd(&by_path);
	AUTO(error) struct error *err = proc_open_mapped_file(process->pid, mapping, &mapped);

	if (has_inode(mapped, mapping->inode))
		return take_fd(&mapped);
	if (err && (error_code(err) == EPERM || error_code(err) == EACCES))
		outcome_note(code->outcome, "samples have no names: %s", error_text(err));
	return -1;
}

static struct code_file *find_file(struct sampled_code *code, const struct followed *process,
				   const struct proc_mapping *mapping)
{
	if (!mapping->inode)
		return g_str_equal(mapping->path, VDSO) ? code->vdso : NULL;
	g_autofree char *key = proc_mapping_file_key(mapping);
	struct code_file *file;

	if (g_hash_table_lookup_extended(code->files, key, NULL, (void **)&file))
		return file;
	int fd = open_file(code, process, mapping);

	if (fd < 0)
		return NULL;
	file = file_from(code, fd, mapping->path, process->root_fd);
	g_hash_table_insert(code->files, TAKE(key), file);
	return file;
}

static void tell_runtimes(struct sampled_code *code, int pid, const struct code_mapping *mapping)
{
	if (mapping->file)
		runtimes_add_file(code->runtimes, pid, code_file_binary(mapping->file),
				  mapping->bias);
}

static void add_mapping(struct sampled_code *code, struct followed *process,
			const struct proc_mapping *listed)
{
	struct code_mapping mapping = { .start = listed->start, .end = listed->end };
	struct code_file *file = find_file(code, process, listed);

	if (file && proc_mapping_bias(listed, code_file_binary(file), &mapping.bias))
		mapping.file = file;
	code_space_add(process->space, &mapping);
	if (listed->inode && !file)
		runtimes_add_other_file(code->runtimes, process->pid, listed->path);
	tell_runtimes(code, process->pid, &mapping);
}

static void read_mappings(struct sampled_code *code, struct followed *process)
{
	g_autoptr(GArray) mappings = NULL;
	AUTO(error) struct error *err = proc_code_mappings(process->pid, &mappings);

	if (err)
		return;
	ARRAY_FOREACH (const struct proc_mapping, mapping, mappings)
		add_mapping(code, process, mapping);
}

/* `before` is its parent or its former self, and may be NULL. */
static struct followed *follow(struct sampled_code *code, int pid, const struct followed *before,
			       uint64_t time)
{
	struct followed *process = g_new(struct followed, 1);

	*process = (struct followed){ pid, proc_open(pid, "root", O_PATH),
				      ARRAY_NEW(struct code_mapping) };
	if (process->root_fd < 0 && before)
		process->root_fd = fcntl(before->root_fd, F_DUPFD_CLOEXEC, 0);
	g_hash_table_insert(code->processes, KEY(pid), process);
	runtimes_begin_process(code->runtimes, pid, time);
	return process;
}

void sampled_code_attach(struct sampled_code *code, int pid)
{
	struct followed *process = follow(code, pid, NULL, 0);

	read_mappings(code, process);
	ARRAY_FOREACH (const struct code_mapping, mapping, process->space) {
		if (mapping->file)
			code_file_load(mapping->file);
	}
}

void sampled_code_fork(struct sampled_code *code, int pid, int parent, uint64_t time)
{
	const struct followed *source = g_hash_table_lookup(code->processes, KEY(parent));
	struct followed *process = follow(code, pid, source, time);

	if (!source)
		return;
	g_array_append_vals(process->space, source->space->data, source->space->len);
	ARRAY_FOREACH (const struct code_mapping, mapping, process->space)
		tell_runtimes(code, pid, mapping);
}

static void add_reported(struct sampled_code *code, struct followed *process,
			 const struct space_change *change)
{
	g_autofree char *path = g_strdup(change->path);
	struct proc_mapping mapping = { .start = change->start,
					.end = change->end,
					.offset = change->offset,
					.inode = change->inode,
					.path = path,
					.deleted = proc_strip_deleted(path) };

	g_snprintf(mapping.device, sizeof(mapping.device), "%02x:%02x", change->device_major,
		   change->device_minor);
	add_mapping(code, process, &mapping);
}

void sampled_code_change(struct sampled_code *code, const struct space_change *change)
{
	struct followed *process = g_hash_table_lookup(code->processes, KEY(change->pid));

	if (change->kind == SPACE_CHANGES_LOST) {
		outcome_note(
			code->outcome,
			"some mappings of code were lost, so samples may lack names or have stale ones");
		VALUES_FOREACH (struct followed, each, code->processes)
			read_mappings(code, each);
	} else if (process && change->kind == SPACE_REPLACED) {
		follow(code, change->pid, process, change->time);
	} else if (process) {
		add_reported(code, process, change);
	}
}

void sampled_code_end(struct sampled_code *code, int pid)
{
	if (g_hash_table_remove(code->processes, KEY(pid)))
		runtimes_end_process(code->runtimes, pid);
}

GArray *sampled_code_space(const struct sampled_code *code, int pid)
{
	const struct followed *process = g_hash_table_lookup(code->processes, KEY(pid));

	return process ? process->space : NULL;
}
