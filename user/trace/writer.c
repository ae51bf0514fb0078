#include "user/trace/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/base/units.h"
#include "user/trace/writer_info.h"
#include "user/trace/writer_symbols.h"

#define FLUSH_BYTES (2 << 20)
/* Kept free below --max-size: for the exit status in info, and for notes. */
#define EXIT_STATUS_BYTES 512
#define NOTE_BYTES 1024
/* More than a session or a thread adds to task.txt, its map and info, but for paths. */
#define SESSION_BYTES 256
#define THREAD_BYTES 96
#define SESSION_ID_DIGITS 16

struct writer_session {
	struct writer *writer;
	char id[SESSION_ID_DIGITS + 1];
	char *command_line;
	struct address_map *map;
};

struct writer_thread {
	struct writer *writer;
	int pid;
	int tid;
	GArray *open_addresses;
	GString *records; /* NULL while nothing waits to be written */
	GString *marks;
	uint64_t record_count;
	bool has_marks;
};

struct writer {
	struct trace_directory *directory;
	struct symbol_files *symbols;
	struct info_file *info;
	struct info_header info_header; /* as last written */
	GPtrArray *sessions;
	GHashTable *threads;
	GPtrArray *unwritten_threads;
	GPtrArray *cpu_records;
	GString *task_lines;
	GString *side_lines;
	GString *default_options;
	uint64_t buffered;
	uint64_t room;
	unsigned deepest_stack;
	bool full; /* records are dropped from here on, so that every thread ends at one moment */
	bool failed;
};

static void string_free(void *string)
{
	if (string)
		g_string_free(string, TRUE);
}

static void session_free(void *pointer)
{
	struct writer_session *session = pointer;

	g_free(session->command_line);
	g_free(session);
}

static void thread_free(void *pointer)
{
	struct writer_thread *thread = pointer;

	g_array_unref(thread->open_addresses);
	string_free(thread->records);
	string_free(thread->marks);
	g_free(thread);
}

struct error *writer_new(const char *directory, const struct writer_options *options,
			 struct writer **out)
{
	struct trace_directory *files;

	TRY(trace_directory_new(directory, options->max_bytes, &files));
	struct writer *writer = g_new0(struct writer, 1);

	writer->directory = files;
	writer->symbols = symbol_files_new();
	writer->info = info_file_new(options);
	writer->sessions = g_ptr_array_new_with_free_func(session_free);
	writer->threads = table_new(thread_free);
	writer->unwritten_threads = g_ptr_array_new();
	writer->cpu_records = g_ptr_array_new_with_free_func(string_free);
	writer->task_lines = g_string_new(NULL);
	writer->side_lines = g_string_new("bputrace " G_STRINGIFY(SIDE_FILE_VERSION) "\n");
	writer->default_options = g_string_new(NULL);
	writer->room = trace_directory_room(files);
	if (options->min_time_ns)
		g_string_printf(writer->default_options, "-t %" PRIu64 "ns\n",
				options->min_time_ns);
	g_autoptr(GString) info = info_file_render(writer->info, 0, false);

	writer->buffered = info->len + writer->side_lines->len + writer->default_options->len;
	*out = writer;
	return NULL;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	trace_directory_free(writer->directory);
	symbol_files_free(writer->symbols);
	info_file_free(writer->info);
	g_ptr_array_unref(writer->sessions);
	g_hash_table_unref(writer->threads);
	g_ptr_array_unref(writer->unwritten_threads);
	g_ptr_array_unref(writer->cpu_records);
	string_free(writer->task_lines);
	string_free(writer->side_lines);
	string_free(writer->default_options);
	g_free(writer);
}

/* Everything that a flush will write is counted here first. */
static bool make_room(struct writer *writer, size_t size)
{
	writer->full |= writer->buffered + size + EXIT_STATUS_BYTES + NOTE_BYTES > writer->room;
	if (!writer->full)
		writer->buffered += size;
	return !writer->full;
}

static void begin_task_line(struct writer *writer, const char *kind, uint64_t time)
{
	g_string_append_printf(writer->task_lines, "%s timestamp=%" PRIu64 ".%09" PRIu64, kind,
			       time / NS_PER_SEC, time % NS_PER_SEC);
}

struct writer_session *writer_add_session(struct writer *writer, uint64_t time, int pid,
					  int parent_pid, const char *exe_name)
{
	struct writer_session *session = g_new0(struct writer_session, 1);
	g_autofree char *path = trace_path(exe_name);

	g_snprintf(session->id, sizeof(session->id), "%08x%08x", pid, writer->sessions->len);
	session->writer = writer;
	g_ptr_array_add(writer->sessions, session);
	if (!make_room(writer, SESSION_BYTES + strlen(path)))
		return session;
	session->map = symbol_files_add_map(writer->symbols, session->id);
	if (parent_pid) {
		begin_task_line(writer, "FORK", time);
		g_string_append_printf(writer->task_lines, " pid=%d ppid=%d\n", pid, parent_pid);
	}
	begin_task_line(writer, "SESS", time);
	g_string_append_printf(writer->task_lines, " pid=%d sid=%s exename=\"%s\"\n", pid,
			       session->id, path);
	return session;
}

void writer_set_command_line(struct writer_session *session, const char *command_line)
{
	char *text = text_printable(command_line);

	if (g_strcmp0(text, session->command_line) &&
	    make_room(session->writer, sizeof("PROCESS  \n") + SESSION_ID_DIGITS + strlen(text)))
		g_string_append_printf(session->writer->side_lines, "PROCESS %s %s\n", session->id,
				       text);
	g_free(session->command_line);
	session->command_line = text;
}

struct writer_thread *writer_add_thread(struct writer *writer, uint64_t time, int pid, int tid)
{
	struct writer_thread *thread = g_hash_table_lookup(writer->threads, KEY(tid));
	bool fits = make_room(writer, THREAD_BYTES);

	if (!thread) {
		thread = g_new0(struct writer_thread, 1);
		thread->writer = writer;
		thread->tid = tid;
		thread->open_addresses = ARRAY_NEW(uint64_t);
		g_hash_table_insert(writer->threads, KEY(tid), thread);
		if (fits)
			info_file_add_thread(writer->info, tid);
	}
	/* An id used again must not inherit the calls that its last owner left open. */
	while (thread->open_addresses->len)
		writer_exit(thread, time, MARK_END_UNSEEN);
	thread->pid = pid;
	if (!fits)
		return thread;
	begin_task_line(writer, "TASK", time);
	g_string_append_printf(writer->task_lines, " tid=%d pid=%d\n", tid, pid);
	return thread;
}

struct writer_module *writer_add_module(struct writer *writer, const char *path,
					const char *build_id, uint64_t size)
{
	return symbol_files_add_module(writer->symbols, path, build_id, size);
}

uint64_t writer_add_symbol(struct writer_session *session, struct writer_module *module,
			   uint64_t base, const struct writer_symbol *symbol)
{
	/* No record that uses it will be written either. */
	if (session->writer->full ||
	    !make_room(session->writer, address_map_symbol_bytes(session->map, module, symbol)))
		return 0;
	return address_map_add_symbol(session->map, module, base, symbol);
}

static void add_marks(struct writer_thread *thread, unsigned marks)
{
	struct side_header header = { MARKS_MAGIC, SIDE_FILE_VERSION, sizeof(struct mark_record) };
	struct mark_record record = { .index = thread->record_count, .marks = marks };

	if (!thread->marks)
		thread->marks = g_string_new(NULL);
	if (!thread->has_marks)
		g_string_append_len(thread->marks, (const char *)&header, sizeof(header));
	thread->has_marks = true;
	g_string_append_len(thread->marks, (const char *)&record, sizeof(record));
}

static void add_record(struct writer_thread *thread, uint64_t time, enum call_record_type type,
		       uint64_t value, unsigned marks)
{
	uint64_t depth = thread->open_addresses->len & CALL_RECORD_DEPTH_MASK;
	struct call_record record = {
		.time = time,
		.word = type | CALL_RECORD_MAGIC << CALL_RECORD_MAGIC_SHIFT |
			depth << CALL_RECORD_DEPTH_SHIFT | value << CALL_RECORD_ADDRESS_SHIFT,
	};
	size_t marks_size =
		sizeof(struct mark_record) + (thread->has_marks ? 0 : sizeof(struct side_header));

	if (!make_room(thread->writer, sizeof(record) + (marks ? marks_size : 0)))
		return;
	if (!thread->records) {
		thread->records = g_string_new(NULL);
		g_ptr_array_add(thread->writer->unwritten_threads, thread);
	}
	if (marks)
		add_marks(thread, marks);
	g_string_append_len(thread->records, (const char *)&record, sizeof(record));
	thread->record_count++;
}

void writer_entry(struct writer_thread *thread, uint64_t time, uint64_t address, unsigned marks)
{
	add_record(thread, time, CALL_RECORD_ENTRY, address, marks);
	g_array_append_val(thread->open_addresses, address);
	thread->writer->deepest_stack =
		MAX(thread->writer->deepest_stack, thread->open_addresses->len);
}

void writer_exit(struct writer_thread *thread, uint64_t time, unsigned marks)
{
	uint64_t address = *ARRAY_LAST(uint64_t, thread->open_addresses);

	g_array_set_size(thread->open_addresses, thread->open_addresses->len - 1);
	add_record(thread, time, CALL_RECORD_EXIT, address, marks);
}

void writer_lost(struct writer_thread *thread, uint64_t time, uint64_t records)
{
	add_record(thread, time, CALL_RECORD_LOST, records, 0);
}

static void add_perf_record(struct writer_thread *thread, unsigned cpu, uint64_t time,
			    struct perf_record_header header, const void *body)
{
	GPtrArray *cpus = thread->writer->cpu_records;
	struct perf_record_trailer trailer = { thread->pid, thread->tid, time };
	size_t body_size = header.size;

	header.size += sizeof(header) + sizeof(trailer);
	if (!make_room(thread->writer, header.size))
		return;
	while (cpus->len <= cpu)
		g_ptr_array_add(cpus, g_string_new(NULL));
	g_string_append_len(cpus->pdata[cpu], (const char *)&header, sizeof(header));
	g_string_append_len(cpus->pdata[cpu], body, body_size);
	g_string_append_len(cpus->pdata[cpu], (const char *)&trailer, sizeof(trailer));
}

void writer_switch_out(struct writer_thread *thread, unsigned cpu, uint64_t time, bool preempted)
{
	uint16_t flags = PERF_FLAG_SWITCH_OUT | (preempted ? PERF_FLAG_PREEMPTED : 0);

	add_perf_record(thread, cpu, time,
			(struct perf_record_header){ PERF_TYPE_SWITCH, flags, 0 }, "");
}

void writer_switch_in(struct writer_thread *thread, unsigned cpu, uint64_t time)
{
	add_perf_record(thread, cpu, time, (struct perf_record_header){ PERF_TYPE_SWITCH, 0, 0 },
			"");
}

void writer_thread_name(struct writer_thread *thread, unsigned cpu, uint64_t time, const char *name)
{
	struct perf_name_body body = { .pid = thread->pid, .tid = thread->tid };

	g_strlcpy(body.name, name, sizeof(body.name));
	add_perf_record(thread, cpu, time,
			(struct perf_record_header){ PERF_TYPE_NAME, 0, sizeof(body) }, &body);
}

void writer_thread_exit(struct writer_thread *thread, unsigned cpu, uint64_t time)
{
	struct perf_task_body body = { .pid = thread->pid, .tid = thread->tid, .time = time };

	add_perf_record(thread, cpu, time,
			(struct perf_record_header){ PERF_TYPE_EXIT, 0, sizeof(body) }, &body);
}

void writer_note(struct writer *writer, const char *text)
{
	g_autofree char *line = text_printable(text);
	size_t size = sizeof("NOTE \n") + strlen(line);

	if (writer->buffered + size + EXIT_STATUS_BYTES > writer->room)
		return;
	writer->buffered += size;
	g_string_append_printf(writer->side_lines, "NOTE %s\n", line);
}

void writer_set_exit(struct writer *writer, int status, const struct rusage *usage)
{
	info_file_set_exit(writer->info, status, usage);
}

bool writer_wants_flush(const struct writer *writer)
{
	return writer->buffered >= FLUSH_BYTES || (writer->full && !writer->failed);
}

static struct error *flush_metadata(struct writer *writer, bool is_routine)
{
	g_autoptr(GString) info = info_file_render(writer->info, writer->deepest_stack,
						   symbol_files_have_source_lines(writer->symbols));

	/* Replacing a file makes some file systems write it out at once, which a target can feel.
	 */
	bool info_is_current =
		is_routine && !writer->task_lines->len &&
		memcmp(&writer->info_header, info->str, sizeof(writer->info_header)) == 0;

	memcpy(&writer->info_header, info->str, sizeof(writer->info_header));
	if (!writer->failed)
		TRY(symbol_files_flush(writer->symbols, writer->directory));
	TRY(trace_directory_append(writer->directory, "task.txt", writer->task_lines));
	TRY(trace_directory_append(writer->directory, "default.opts", writer->default_options));
	TRY(trace_directory_append(writer->directory, SIDE_TEXT_FILE, writer->side_lines));
	return info_is_current ? NULL : trace_directory_replace(writer->directory, "info", info);
}

static struct error *flush_thread(struct writer_thread *thread)
{
	g_autofree char *marks_name = g_strdup_printf("%d.marks", thread->tid);
	g_autofree char *records_name = g_strdup_printf("%d.dat", thread->tid);
	g_autoptr(GString) marks = TAKE(thread->marks);
	g_autoptr(GString) records = TAKE(thread->records);

	if (marks)
		TRY(trace_directory_append(thread->writer->directory, marks_name, marks));
	return trace_directory_append(thread->writer->directory, records_name, records);
}

static struct error *flush_records(struct writer *writer)
{
	POINTERS_FOREACH (struct writer_thread, thread, writer->unwritten_threads)
		TRY(flush_thread(thread));
	g_ptr_array_set_size(writer->unwritten_threads, 0);
	for (unsigned cpu = 0; cpu < writer->cpu_records->len; cpu++) {
		g_autofree char *name = g_strdup_printf("perf-cpu%u.dat", cpu);

		TRY(trace_directory_append(writer->directory, name,
					   writer->cpu_records->pdata[cpu]));
	}
	return NULL;
}

static struct error *flush(struct writer *writer, bool is_routine)
{
	struct error *err = flush_metadata(writer, is_routine);

	if (writer->failed)
		return err;
	if (!err)
		err = flush_records(writer);
	if (!err && writer->full)
		err = error_errno(EFBIG, "the trace reached its size limit");
	writer->buffered = 0;
	writer->room = trace_directory_room(writer->directory);
	if (err) {
		writer->full = writer->failed = true;
		trace_directory_release_reserve(writer->directory);
	}
	return err;
}

struct error *writer_flush(struct writer *writer)
{
	return flush(writer, false);
}

struct error *writer_flush_progress(struct writer *writer)
{
	return flush(writer, true);
}
