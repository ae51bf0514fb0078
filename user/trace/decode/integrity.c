#include "user/trace/decode/integrity.h"

#include <stdlib.h>

#include "user/trace/common/directory_claim.h"

static void check_listed_file(struct trace_files *files, const char *line)
{
	char *name;
	uint64_t size = strtoull(line, &name, 10);

	if (name == line || *name++ != ' ' || !*name || strchr(name, '/'))
		trace_files_corrupt(files, MANIFEST_FILE, "the line '%.60s' makes no sense", line);
	else if (!trace_files_have(files, name))
		trace_files_warn_missing(files, name);
	else if (trace_files_size(files, name) < size)
		trace_files_warn_truncated(files, name);
}

bool integrity_check_manifest(struct trace_files *files)
{
	bool is_claimed = directory_is_claimed(files->fd);
	g_autoptr(GString) text = trace_files_read(files, MANIFEST_FILE, 0);
	struct lines lines = lines_of(files, MANIFEST_FILE, text);

	if (!text) {
		files->is_claimed = is_claimed;
		return false;
	}
	for (const char *line; !files->error && (line = lines_next(&lines));) {
		if (g_str_equal(line, MANIFEST_END))
			return true;
		check_listed_file(files, line);
	}
	if (!files->error)
		trace_files_warn_truncated(files, MANIFEST_FILE);
	return true;
}

static bool has_thread_file(const struct trace_files *files, int tid, const char *suffix)
{
	g_autofree char *name = g_strdup_printf("%d.%s", tid, suffix);

	return trace_files_have(files, name);
}

/* Our map files list only the modules that records use, and each of those has its symbols. */
static bool check_modules(struct trace_files *files, const struct session *session)
{
	g_autoptr(GPtrArray) modules = address_space_modules(session->space);

	POINTERS_FOREACH (const struct symbol_file, module, modules) {
		g_autofree char *name = g_strconcat(module->base_name, ".sym", NULL);

		if (!trace_files_have(files, name))
			trace_files_warn_missing(files, name);
	}
	return modules->len;
}

/*
 * Version 1 has no manifest, and a thread that made no call has no TID.dat. So only the other files
 * can show that one is missing.
 */
static void check_first_version(struct catalog *catalog)
{
	struct trace_files *files = catalog->files;
	g_autoptr(GHashTable) pids_with_records = table_new(NULL);

	POINTERS_FOREACH (const struct task, task, catalog->tasks) {
		int tid = task->public.tid;
		g_autofree char *records = g_strdup_printf("%d.dat", tid);

		if (!trace_files_have(files, records)) {
			if (!has_thread_file(files, tid, "marks") &&
			    !has_thread_file(files, tid, "details"))
				continue;
			trace_files_warn_missing(files, records);
		}
		/* A thread id that several processes have used is one task with several owners. */
		ARRAY_FOREACH (const struct task_owner, owner, task->owners)
			g_hash_table_add(pids_with_records, KEY(owner->pid));
	}
	POINTERS_FOREACH (const struct session, session, catalog->sessions) {
		int pid = session->public.pid;

		/* The flight recorder keeps the names of calls that it has evicted. */
		if (check_modules(files, session) && !catalog->is_flight_recording &&
		    !g_hash_table_contains(pids_with_records, KEY(pid)))
			trace_files_add_damage(files, "%s lacks the .dat files of process %d",
					       files->path, pid);
	}
}

void integrity_check_unlisted(struct catalog *catalog)
{
	struct trace_files *files = catalog->files;

	/* uftrace leaves out the files of idle threads and lists none, so nothing can be known. */
	if (!catalog->functions->header->is_ours)
		return;
	if (files->is_claimed)
		trace_files_add_damage(files, "%s is still being recorded; showing what is there",
				       files->path);
	else if (catalog->version >= FIRST_VERSION_WITH_MANIFEST)
		trace_files_add_damage(files,
				       "%s was not closed properly, so its end may be missing",
				       files->path);
	else if (catalog->recorded_by_bputrace)
		check_first_version(catalog);
	else if (trace_files_have(files, SIDE_TEXT_FILE))
		trace_files_warn_truncated(files, SIDE_TEXT_FILE);
	else
		trace_files_warn_missing(files, SIDE_TEXT_FILE);
}
