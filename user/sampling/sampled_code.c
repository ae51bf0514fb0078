#include "user/sampling/sampled_code.h"

#include <fcntl.h>

#include "user/base/containers.h"

struct followed {
	int pid;
	int root_fd; /* kept, since a short-lived process is gone before its files are opened */
	GArray *mappings;
};

struct sampled_code {
	struct module_cache *cache;
	struct frame_namers *runtimes;
	GHashTable *processes; /* by pid */
};

static void followed_free(void *pointer)
{
	struct followed *process = pointer;

	fd_cleanup(&process->root_fd);
	g_array_unref(process->mappings);
	g_free(process);
}

struct sampled_code *sampled_code_new(struct module_cache *cache, struct frame_namers *runtimes)
{
	struct sampled_code *code = g_new(struct sampled_code, 1);

	*code = (struct sampled_code){ cache, runtimes, table_new(followed_free) };
	return code;
}

void sampled_code_free(struct sampled_code *code)
{
	if (!code)
		return;
	g_hash_table_unref(code->processes);
	g_free(code);
}

static void tell_runtimes(struct sampled_code *code, int pid, const struct mapping *mapping)
{
	if (mapping->module)
		frame_namers_add_file(code->runtimes, pid, mapping->module->binary, mapping->bias);
}

static struct error *add_mapping(struct sampled_code *code, struct followed *process,
				 const struct proc_mapping *listed, bool is_late)
{
	struct mapping_source source = { process->pid, process->root_fd, is_late };
	struct mapping mapping;
	struct error *err = module_cache_map(code->cache, &source, listed, &mapping);

	mappings_add(process->mappings, &mapping);
	if (listed->inode && !mapping.module && !mapping.is_stubs)
		frame_namers_add_other_file(code->runtimes, process->pid, listed->path);
	tell_runtimes(code, process->pid, &mapping);
	return err;
}

static struct error *read_mappings(struct sampled_code *code, struct followed *process)
{
	g_autoptr(GArray) listing = NULL;
	struct error *first = NULL;

	TRY(proc_code_mappings(process->pid, &listing));
	ARRAY_FOREACH (const struct proc_mapping, listed, listing)
		error_keep_first(&first, add_mapping(code, process, listed, false));
	return first;
}

/* `before` is its parent or its former self, and may be NULL. */
static struct followed *follow(struct sampled_code *code, int pid, const struct followed *before,
			       uint64_t time)
{
	struct followed *process = g_new(struct followed, 1);

	*process =
		(struct followed){ pid, proc_open(pid, "root", O_PATH), ARRAY_NEW(struct mapping) };
	if (process->root_fd < 0 && before)
		process->root_fd = fcntl(before->root_fd, F_DUPFD_CLOEXEC, 0);
	g_hash_table_insert(code->processes, KEY(pid), process);
	frame_namers_begin_process(code->runtimes, pid, time);
	return process;
}

struct error *sampled_code_attach(struct sampled_code *code, int pid)
{
	return read_mappings(code, follow(code, pid, NULL, 0));
}

void sampled_code_fork(struct sampled_code *code, int pid, int parent, uint64_t time)
{
	const struct followed *source = g_hash_table_lookup(code->processes, KEY(parent));
	struct followed *process = follow(code, pid, source, time);

	if (!source)
		return;
	g_array_append_vals(process->mappings, source->mappings->data, source->mappings->len);
	ARRAY_FOREACH (const struct mapping, mapping, process->mappings)
		tell_runtimes(code, pid, mapping);
}

static struct error *add_reported(struct sampled_code *code, struct followed *process,
				  const struct mapping_change *change)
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
	return add_mapping(code, process, &mapping, true);
}

struct error *sampled_code_change(struct sampled_code *code, const struct mapping_change *change)
{
	struct followed *process = g_hash_table_lookup(code->processes, KEY(change->pid));
	struct error *err = NULL;

	if (change->kind == MAPPING_CHANGES_LOST) {
		VALUES_FOREACH (struct followed, each, code->processes)
			error_keep_first(&err, read_mappings(code, each));
	} else if (process && change->kind == MAPPINGS_REPLACED) {
		follow(code, change->pid, process, change->time);
	} else if (process) {
		err = add_reported(code, process, change);
	}
	return err;
}

void sampled_code_end(struct sampled_code *code, int pid)
{
	if (g_hash_table_remove(code->processes, KEY(pid)))
		frame_namers_end_process(code->runtimes, pid);
}

GArray *sampled_code_mappings(const struct sampled_code *code, int pid)
{
	const struct followed *process = g_hash_table_lookup(code->processes, KEY(pid));

	return process ? process->mappings : NULL;
}
