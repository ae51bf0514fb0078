#include "user/trace/decode/catalog.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "user/base/text.h"
#include "user/base/units.h"

#define TASK_FILE "task.txt"
#define TASK_NAME_LENGTH 15
#define SESSION_ID_FORMAT "%32[0-9a-fA-F]"
#define SESSION_ID_SIZE 33
/* Process ids are reused, so a chain of parents can be a circle. */
#define MAX_ANCESTORS 4096

struct process {
	int parent_pid;
	uint64_t fork_time;
	GPtrArray *sessions;
};

static void session_free(void *pointer)
{
	struct session *session = pointer;

	address_space_free(session->space);
	g_free(session);
}

static void task_free(void *pointer)
{
	struct task *task = pointer;

	g_array_unref(task->owners);
	g_free(task);
}

static void process_free(void *pointer)
{
	struct process *process = pointer;

	g_ptr_array_unref(process->sessions);
	g_free(process);
}

struct catalog *catalog_new(struct function_table *functions, bool no_values)
{
	struct catalog *catalog = g_new0(struct catalog, 1);

	catalog->files = functions->files;
	catalog->functions = functions;
	catalog->payloads = payload_decoder_new(functions->files, functions->header, no_values);
	catalog->sessions = g_ptr_array_new_with_free_func(session_free);
	catalog->tasks = g_ptr_array_new_with_free_func(task_free);
	catalog->notes = g_ptr_array_new();
	catalog->inlined_copies = g_hash_table_new(g_str_hash, g_str_equal);
	catalog->shortfalls = g_ptr_array_new();
	catalog->sessions_by_id = g_hash_table_new(g_str_hash, g_str_equal);
	catalog->tasks_by_tid = table_new(NULL);
	catalog->processes = table_new(process_free);
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	payload_decoder_free(catalog->payloads);
	g_ptr_array_unref(catalog->sessions);
	g_ptr_array_unref(catalog->tasks);
	g_ptr_array_unref(catalog->notes);
	g_hash_table_unref(catalog->inlined_copies);
	g_ptr_array_unref(catalog->shortfalls);
	g_hash_table_unref(catalog->sessions_by_id);
	g_hash_table_unref(catalog->tasks_by_tid);
	g_hash_table_unref(catalog->processes);
	g_free(catalog);
}

static const char *keep(const struct catalog *catalog, const char *raw)
{
	return function_table_keep(catalog->functions, raw);
}

struct task *catalog_task(const struct catalog *catalog, int tid)
{
	return g_hash_table_lookup(catalog->tasks_by_tid, KEY(tid));
}

static struct task *get_task(struct catalog *catalog, int tid)
{
	struct task *task = catalog_task(catalog, tid);

	if (!task) {
		task = g_new0(struct task, 1);
		task->public =
			(struct trace_task){ .index = catalog->tasks->len, .tid = tid, .pid = tid };
		task->owners = ARRAY_NEW(struct task_owner);
		g_ptr_array_add(catalog->tasks, task);
		g_hash_table_insert(catalog->tasks_by_tid, KEY(tid), task);
	}
	task->announced = true;
	return task;
}

static struct process *get_process(struct catalog *catalog, int pid)
{
	struct process *process = g_hash_table_lookup(catalog->processes, KEY(pid));

	if (!process) {
		process = g_new0(struct process, 1);
		process->sessions = g_ptr_array_new();
		g_hash_table_insert(catalog->processes, KEY(pid), process);
	}
	return process;
}

static struct task *add_task(struct catalog *catalog, uint64_t time, int tid, int pid)
{
	struct task *task = get_task(catalog, tid);

	if (!task->owners->len) {
		task->public.pid = pid;
		task->public.start_time = time;
	}
	if (!task->owners->len || ARRAY_LAST(struct task_owner, task->owners)->pid != pid)
		g_array_append_vals(task->owners, &(struct task_owner){ time, pid }, 1);
	return task;
}

static void add_session(struct catalog *catalog, uint64_t time, int pid, const char *id,
			const char *exe_name)
{
	struct session *session = g_new0(struct session, 1);

	session->public = (struct trace_session){ .index = catalog->sessions->len,
						  .id = keep(catalog, id),
						  .exe_name = keep(catalog, exe_name),
						  .pid = pid };
	session->start_time = time;
	session->space = address_space_new(catalog->functions, id, session->public.exe_name);
	g_ptr_array_add(catalog->sessions, session);
	g_ptr_array_add(get_process(catalog, pid)->sessions, session);
	g_hash_table_insert(catalog->sessions_by_id, (char *)session->public.id, session);
}

/* The quoted path that ends a line, or NULL. */
static const char *quoted_path(char *line)
{
	char *first = strchr(line, '"'), *last = strrchr(line, '"');

	if (first == last)
		return NULL;
	*last = '\0';
	return first + 1;
}

static bool parse_task_line(struct catalog *catalog, char *line)
{
	char kind[5], id[SESSION_ID_SIZE];
	uint64_t seconds, nanoseconds, base;
	int first, second, length = 0;

	if (sscanf(line, "%4s timestamp=%" SCNu64 ".%" SCNu64 " %n", kind, &seconds, &nanoseconds,
		   &length) != 3)
		return false;
	uint64_t time = seconds * NS_PER_SEC + nanoseconds;
	const char *rest = line + length;
	const char *path = quoted_path(line);

	if (g_str_equal(kind, "TASK")) {
		if (sscanf(rest, "tid=%d pid=%d", &first, &second) != 2)
			return false;
		add_task(catalog, time, first, second);
	} else if (g_str_equal(kind, "FORK")) {
		if (sscanf(rest, "pid=%d ppid=%d", &first, &second) != 2)
			return false;
		add_task(catalog, time, first, first)->public.parent_pid = second;
		get_process(catalog, first)->parent_pid = second;
		get_process(catalog, first)->fork_time = time;
	} else if (g_str_equal(kind, "SESS")) {
		if (sscanf(rest, "%*[pt]id=%d sid=" SESSION_ID_FORMAT, &first, id) != 2 || !path)
			return false;
		add_session(catalog, time, first, id, path);
	} else if (g_str_equal(kind, "DLOP")) {
		if (sscanf(rest, "tid=%*d sid=" SESSION_ID_FORMAT " base=%" SCNx64, id, &base) !=
			    2 ||
		    !path)
			return false;
		struct session *session = g_hash_table_lookup(catalog->sessions_by_id, id);

		if (session)
			address_space_add_library(session->space, time, base, path);
	}
	return true;
}

/* Version 1 has no INFO lines, so the notes that would be such are recognised by their text. */
static bool is_version1_info(struct catalog *catalog, const char *note)
{
	bool tells_of_history = g_str_has_prefix(note, "this snapshot was taken because ") ||
				strstr(note, ": the last history, from when ");

	catalog->is_flight_recording |= tells_of_history;
	return tells_of_history || g_pattern_match_simple("*/" SNAPSHOT_PREFIX "*: *", note) ||
	       g_str_has_prefix(note, "no thread ran long enough");
}

static void add_note(struct catalog *catalog, const char *raw, bool is_information)
{
	char *note = (char *)keep(catalog, raw);

	g_ptr_array_add(catalog->notes, note);
	if (!is_information && !(catalog->version == 1 && is_version1_info(catalog, note)))
		g_ptr_array_add(catalog->shortfalls, note);
}

static bool parse_side_line(struct catalog *catalog, char *line)
{
	char *value = line;
	const char *kind = strsep(&value, " ");

	if (g_str_equal(kind, "bputrace") && value) {
		catalog->recorded_by_bputrace = true;
		catalog->version = strtoull(value, NULL, 10);
		trace_files_check_version(catalog->files, SIDE_TEXT_FILE, catalog->version);
	} else if ((g_str_equal(kind, "NOTE") || g_str_equal(kind, "INFO")) && value) {
		add_note(catalog, value, g_str_equal(kind, "INFO"));
	} else if (g_str_equal(kind, "INLINED") && value) {
		unsigned copies = strtoul(strsep(&value, " "), NULL, 10);

		if (value)
			g_hash_table_insert(catalog->inlined_copies, (char *)keep(catalog, value),
					    KEY(copies));
	} else if (g_str_equal(kind, "COST") && value) {
		catalog->cost.total_ns = strtoull(value, &value, 10);
		catalog->cost.per_call_ns = strtoull(value, NULL, 10);
		catalog->has_record_costs |= !catalog->cost.total_ns;
	} else if (g_str_equal(kind, "PROCESS") && value) {
		struct session *session =
			g_hash_table_lookup(catalog->sessions_by_id, strsep(&value, " "));

		if (session && value)
			session->public.command_line = keep(catalog, value);
	}
	return catalog->recorded_by_bputrace;
}

static void parse_engine_line(struct engine_figures *figures, char *value)
{
	const char *kind = strsep(&value, " ");

	if (g_str_equal(kind, "ENGINES") && value) {
		figures->stub_sites = strtoull(value, &value, 10);
		figures->uprobe_sites = strtoull(value, &value, 10);
		figures->stub_hits = strtoull(value, &value, 10);
		figures->traps = strtoull(value, &value, 10);
		figures->uprobe_hits = strtoull(value, NULL, 10);
	} else if (g_str_equal(kind, "NOSTUBS") && value && !figures->reason_against_stubs) {
		figures->reason_against_stubs = text_printable(value);
	} else if (g_str_equal(kind, "SITE") && value) {
		struct busy_site site = { .hits = strtoull(strsep(&value, " "), NULL, 10) };

		site.has_stub = g_strcmp0(strsep(&value, " "), "stub") == 0;
		site.name = value ? text_printable(value) : NULL;
		if (site.name)
			g_array_append_val(figures->busiest, site);
	}
}

struct engine_figures catalog_read_engines(const char *directory)
{
	AUTO(trace_files) struct trace_files *files = NULL;
	AUTO(error) struct error *err = trace_files_new(directory, &files);
	struct engine_figures figures = { .busiest = ARRAY_NEW(struct busy_site) };

	if (err)
		return figures;
	/* The catalog has already warned of a line that is cut off. */
	files->growing = true;
	g_autoptr(GString) text = trace_files_read(files, SIDE_TEXT_FILE, 0);
	struct lines lines = lines_of(files, SIDE_TEXT_FILE, text);

	for (char *line; (line = lines_next(&lines));)
		parse_engine_line(&figures, line);
	return figures;
}

void engine_figures_clear(struct engine_figures *figures)
{
	ARRAY_FOREACH (struct busy_site, site, figures->busiest)
		g_free(site->name);
	g_array_unref(figures->busiest);
	g_free(figures->reason_against_stubs);
}

static void read_new_lines(struct catalog *catalog, const char *name, uint64_t *offset,
			   bool (*parse)(struct catalog *, char *))
{
	struct trace_files *files = catalog->files;
	g_autoptr(GString) text = trace_files_read(files, name, *offset);
	struct lines lines = lines_of(files, name, text);

	for (char *line; !files->error && (line = lines_next(&lines));) {
		if (*line != '#' && !parse(catalog, line))
			trace_files_corrupt(files, name, "the line '%.60s' makes no sense", line);
	}
	if (text)
		*offset += lines.next - text->str;
}

/* These come first because uftrace lists tasks in this order. */
static void add_listed_tasks(struct catalog *catalog)
{
	const char *list = trace_header_value(catalog->functions->header, "taskinfo:tids");
	g_auto(GStrv) tids = g_strsplit(list ? list : "", ",", -1);

	for (char **tid = tids; *tid; tid++) {
		gint64 number;

		if (g_ascii_string_to_signed(*tid, 10, 1, INT_MAX, &number, NULL))
			get_task(catalog, number);
	}
}

static void describe_task(struct catalog *catalog, struct task *task)
{
	uint64_t until = UINT64_MAX;
	const struct session *session =
		catalog_session_at(catalog, task, task->public.start_time, &until);
	g_autofree char *program = g_path_get_basename(session->public.exe_name);
	g_autofree char *name = g_strndup(program, TASK_NAME_LENGTH);

	task->public.session = &session->public;
	task->public.name = keep(catalog, name);
}

void catalog_update(struct catalog *catalog)
{
	unsigned known_tasks = catalog->tasks->len;

	if (!known_tasks && !catalog->files->growing)
		add_listed_tasks(catalog);
	read_new_lines(catalog, TASK_FILE, &catalog->task_file_offset, parse_task_line);
	read_new_lines(catalog, SIDE_TEXT_FILE, &catalog->side_file_offset, parse_side_line);
	if (catalog->tasks->len && !catalog->sessions->len) {
		trace_files_corrupt(catalog->files, TASK_FILE, "it is missing or names no session");
		return;
	}
	for (unsigned i = known_tasks; i < catalog->tasks->len; i++)
		describe_task(catalog, catalog->tasks->pdata[i]);
}

static struct session *own_session_at(const struct process *process, uint64_t time, uint64_t *until)
{
	struct session *found = NULL;

	POINTERS_FOREACH (struct session, session, process->sessions) {
		if (session->start_time > time)
			*until = MIN(*until, session->start_time);
		else if (!found || session->start_time >= found->start_time)
			found = session;
	}
	return found;
}

struct session *catalog_session_at(const struct catalog *catalog, const struct task *task,
				   uint64_t time, uint64_t *until)
{
	int pid = task->public.pid;
	uint64_t unused = 0;

	ARRAY_FOREACH (const struct task_owner, owner, task->owners) {
		if (owner->time <= time)
			pid = owner->pid;
		else
			*until = MIN(*until, owner->time);
	}
	/* A forked child uses its parent's session until it has one of its own. */
	for (int i = 0; i < MAX_ANCESTORS; i++, until = &unused) {
		const struct process *process = g_hash_table_lookup(catalog->processes, KEY(pid));

		if (!process)
			break;
		struct session *session = own_session_at(process, time, until);

		if (session)
			return session;
		if (!process->parent_pid && process->sessions->len)
			return process->sessions->pdata[0];
		pid = process->parent_pid;
		time = process->fork_time;
	}
	return catalog->sessions->pdata[0];
}
