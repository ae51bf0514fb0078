#include "user/record/task/process.h"

#include <fcntl.h>

#include "user/base/clock.h"
#include "user/calls/suspended.h"
#include "user/proc/proc.h"

/* The loader's probe reports new libraries, so an unmapped address is nearly always JIT code. */
#define REFRESH_INTERVAL_NS (100 * NS_PER_MS)
#define MAX_SPACE 0xffffff

static void refresh_mappings(void *context)
{
	struct process *process = context;

	if (now_ns() - process->last_refresh > REFRESH_INTERVAL_NS)
		process_reload_modules(process);
}

struct process *process_new(struct tasks *tasks, int pid)
{
	struct process *process = g_new0(struct process, 1);

	process->tasks = tasks;
	process->pid = pid;
	process->space = tasks->last_space = tasks->last_space % MAX_SPACE + 1;
	process->memory_fd = proc_open(pid, "mem", O_RDONLY);
	process->code = process_code_new(tasks->plan, refresh_mappings, process);
	process->suspended = suspended_new();
	process->unstubbed = g_ptr_array_new();
	process->categories = table_new(g_free);
	process->spans = span_table_new(NULL);
	process->trace_names = table_new(g_free);
	g_hash_table_insert(tasks->processes, KEY(pid), process);
	return process;
}

void process_free(struct process *process)
{
	if (process->session)
		writer_end_session(process->session);
	SOURCES_CALL(process->tasks->sources, remove, process, true);
	g_hash_table_remove(process->tasks->processes, KEY(process->pid));
	g_ptr_array_unref(process->unstubbed);
	g_hash_table_unref(process->categories);
	span_table_free(process->spans);
	g_clear_pointer(&process->pool_requests, g_hash_table_unref);
	g_hash_table_unref(process->trace_names);
	suspended_free(process->suspended);
	process_code_free(process->code);
	fd_cleanup(&process->memory_fd);
	g_free(process->watched);
	g_free(process->exe_path);
	g_free(process);
}

static const struct mapping *program_mapping(GArray *mappings)
{
	ARRAY_FOREACH (const struct mapping, mapping, mappings) {
		if (mapping->module && mapping->module->is_program)
			return mapping;
	}
	return NULL;
}

/* Records are read after the fact: the process may have ended or run another program since. */
static bool is_same_image(const struct process *process, GArray *mappings)
{
	const struct mapping *before = program_mapping(process_code_mappings(process->code)),
			     *now = program_mapping(mappings);

	return mappings->len &&
	       (!before || (now && now->module == before->module && now->bias == before->bias));
}

void process_reload_modules(struct process *process)
{
	g_autoptr(GArray) mappings = NULL;
	AUTO(error)
	struct error *err = loaded_files_of_process(process->tasks->files, process->pid, &mappings);

	process->last_refresh = now_ns();
	if (err)
		outcome_note(process->tasks->outcome, "not traced: %s", error_text(err));
	if (!is_same_image(process, mappings))
		return;
	bool has_more = mappings->len > process_code_mappings(process->code)->len;
	bool lost_some = process_code_set(process->code, mappings);

	SOURCES_CALL(process->tasks->sources, remap, process, lost_some, has_more);
}

void process_update_command_line(struct process *process)
{
	g_autofree char *command_line = proc_read_list(process->pid, "cmdline");

	if (process->session && *command_line)
		writer_set_command_line(process->session, command_line);
}

void process_begin(struct process *process, uint64_t time, const struct process *parent)
{
	/* A child may have made an exec by now, so /proc cannot say what it had at the fork. */
	if (parent)
		process_code_set(process->code, process_code_mappings(parent->code));
	else
		process_reload_modules(process);
	process->exe_path = parent ? g_strdup(parent->exe_path) : proc_exe_path(process->pid);
	process->start_time = time;
	process->session = writer_add_session(process->tasks->writer, time, process->pid,
					      parent ? parent->pid : 0,
					      process->exe_path ? process->exe_path : "[ended]");
	process_update_command_line(process);
}

const struct mapping *process_program_mapping(const struct process *process)
{
	return program_mapping(process_code_mappings(process->code));
}

const struct module *process_program(const struct process *process)
{
	const struct mapping *mapping = process_program_mapping(process);

	return mapping ? mapping->module : NULL;
}

unsigned process_place(struct process *process, unsigned limit)
{
	unsigned placed = 0;

	SOURCES_CALL(process->tasks->sources, prepare);
	POINTERS_FOREACH (struct source, source, process->tasks->sources)
		placed += source->ops->place ? source->ops->place(source, process, limit) : 0;
	SOURCES_CALL(process->tasks->sources, publish);
	plan_clear_changes(process->tasks->plan);
	return placed;
}
