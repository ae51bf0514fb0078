#include "user/trace/write/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/trace/write/detail_records.h"
#include "user/trace/write/history.h"

#define SESSION_ID_DIGITS 16
/* uftrace reads a name into a buffer of fixed size. */
#define MAX_EVENT_NAME 200
#define MAX_BUILTIN_EVENT_BYTES 32
#define UNREAD_HISTORY_BYTES 4096

struct writer_session {
	struct writer *writer;
	char id[SESSION_ID_DIGITS + 1];
	uint64_t time;
	int pid;
	int parent_pid;
	char *exe_path;
	char *command_line;
	struct session_map *map;
	uint64_t end_position; /* in the history; UINT64_MAX while it goes on */
};

struct writer_stream {
	struct writer *writer;
	char *name;
	GString *definitions; /* only with a history */
};

/* With a history, sessions, names and notes stay in memory, and each snapshot gets them all. */
struct writer {
	struct trace_directory *directory; /* the output's */
	struct trace_output *output;
	struct history *history;
	struct symbol_files *symbols;
	struct info_file *info;
	GPtrArray *sessions;
	GPtrArray *streams;
	GPtrArray *event_names; /* by id */
	GHashTable *event_ids;
	GPtrArray *notes; /* as lines of the side text file */
	struct tracing_cost cost;
	void (*describe)(void *context, GPtrArray *lines); /* or NULL */
	void *describe_context;
	GString *scratch;
	uint64_t min_time_ns;
	unsigned sessions_added;
};

static void session_free(void *pointer)
{
	struct writer_session *session = pointer;

	symbol_files_remove_map(session->writer->symbols, session->map);
	g_free(session->exe_path);
	g_free(session->command_line);
	g_free(session);
}

static void stream_free(void *pointer)
{
	struct writer_stream *stream = pointer;

	g_free(stream->name);
	g_string_free(stream->definitions, TRUE);
	g_free(stream);
}

struct error *writer_new(const char *directory, const struct writer_options *options,
			 struct writer **out)
{
	AUTO(writer) struct writer *writer = g_new0(struct writer, 1);
	g_autofree char *exe_path = trace_path(options->exe_name);
	uint64_t history_bytes = directory ? options->history_bytes : UNREAD_HISTORY_BYTES;

	writer->symbols = symbol_files_new();
	writer->info = info_file_new(exe_path, options->build_id, options->command_line,
				     options->glob_patterns);
	writer->sessions = g_ptr_array_new_with_free_func(session_free);
	writer->streams = g_ptr_array_new_with_free_func(stream_free);
	writer->event_names = g_ptr_array_new_with_free_func(g_free);
	writer->event_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	writer->notes = g_ptr_array_new_with_free_func(g_free);
	writer->scratch = g_string_new(NULL);
	writer->min_time_ns = options->min_time_ns;
	if (history_bytes)
		TRY(history_new(history_bytes, &writer->history));
	if (directory) {
		TRY(trace_directory_new(directory, options->max_bytes, &writer->directory));
		writer->output =
			trace_output_new(writer->directory, writer->info, writer->min_time_ns);
	}
	*out = TAKE(writer);
	return NULL;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	trace_output_free(writer->output);
	history_free(writer->history);
	g_ptr_array_unref(writer->sessions);
	symbol_files_free(writer->symbols);
	info_file_free(writer->info);
	g_ptr_array_unref(writer->streams);
	g_ptr_array_unref(writer->event_names);
	g_hash_table_unref(writer->event_ids);
	g_ptr_array_unref(writer->notes);
	g_string_free(writer->scratch, TRUE);
	g_free(writer);
}

struct writer_session *writer_add_session(struct writer *writer, uint64_t time, int pid,
					  int parent_pid, const char *exe_name)
{
	struct writer_session *session = g_new(struct writer_session, 1);

	*session = (struct writer_session){ .writer = writer,
					    .time = time,
					    .pid = pid,
					    .parent_pid = parent_pid,
					    .exe_path = trace_path(exe_name),
					    .end_position = UINT64_MAX };
	g_snprintf(session->id, sizeof(session->id), "%08x%08x", pid, writer->sessions_added++);
	g_ptr_array_add(writer->sessions, session);
	if (writer->history || trace_output_add_session(writer->output, session->id, time, pid,
							parent_pid, session->exe_path))
		session->map = symbol_files_add_map(writer->symbols, session->id);
	return session;
}

void writer_set_command_line(struct writer_session *session, const char *command_line)
{
	g_autofree char *former = session->command_line;

	session->command_line = text_printable(command_line);
	if (!session->writer->history && g_strcmp0(former, session->command_line) != 0)
		trace_output_add_command_line(session->writer->output, session->id,
					      session->command_line);
}

void writer_end_session(struct writer_session *session)
{
	if (session->writer->history)
		session->end_position = history_position(session->writer->history);
}

static void forget_evicted_sessions(struct writer *writer)
{
	for (unsigned i = writer->sessions->len; i-- > 0;) {
		const struct writer_session *session = writer->sessions->pdata[i];

		if (history_has_evicted(writer->history, session->end_position))
			g_ptr_array_remove_index(writer->sessions, i);
	}
}

static void add_item(struct writer_thread *thread, struct item item, const void *body)
{
	if (thread->is_in_history)
		history_add(thread->writer->history, thread, &item, body);
	else
		trace_output_add(thread, &item, body);
}

static void add_bare_item(struct writer_thread *thread, enum item_kind kind, uint64_t time,
			  uint64_t value)
{
	add_item(thread, (struct item){ .kind = kind, .time = time, .value = value }, NULL);
}

struct writer_thread *writer_add_thread(struct writer *writer, uint64_t time, int pid, int tid)
{
	struct writer_thread *thread = writer->history ? history_thread(writer->history, tid)
						       : trace_output_thread(writer->output, tid);

	thread->writer = writer;
	add_bare_item(thread, ITEM_THREAD_START, time, pid);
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
	const struct writer *writer = session->writer;

	/* If there is no room for the symbol, no record that uses it will be written either. */
	if (!session->map ||
	    (!writer->history &&
	     !trace_output_make_room(writer->output,
				     session_map_symbol_bytes(session->map, module, symbol))))
		return 0;
	return session_map_add_symbol(session->map, module, base, symbol);
}

static void add_call_item(struct writer_thread *thread, struct item item,
			  const struct call_details *details)
{
	GString *body = thread->writer->scratch;

	if (details) {
		detail_records_add_call(g_string_truncate(body, 0), details);
		item.size = body->len;
	}
	add_item(thread, item, body->str);
}

void writer_entry_with(struct writer_thread *thread, uint64_t time, uint64_t address,
		       unsigned marks, const struct call_details *details)
{
	add_call_item(
		thread,
		(struct item){ .kind = ITEM_ENTRY, .time = time, .value = address, .marks = marks },
		details);
}

void writer_exit_with(struct writer_thread *thread, uint64_t time, unsigned marks,
		      const struct call_details *details)
{
	add_call_item(thread, (struct item){ .kind = ITEM_EXIT, .time = time, .marks = marks },
		      details);
}

void writer_entry(struct writer_thread *thread, uint64_t time, uint64_t address, unsigned marks)
{
	if (thread->is_in_history)
		writer_entry_with(thread, time, address, marks, NULL);
	else
		trace_output_entry(thread, time, address, marks);
}

void writer_exit(struct writer_thread *thread, uint64_t time, unsigned marks)
{
	if (thread->is_in_history)
		writer_exit_with(thread, time, marks, NULL);
	else
		trace_output_exit(thread, time, marks);
}

/* uftrace knows only instants, so the two ends of a span have a name each. */
static unsigned event_id(struct writer *writer, const struct named_event *event)
{
	char name[MAX_EVENT_NAME + sizeof("-begin")];

	g_strlcpy(name, event->name, MAX_EVENT_NAME);
	if (event->phase != EVENT_PHASE_INSTANT)
		g_strlcat(name, event_phase_begins(event->phase) ? "-begin" : "-end", sizeof(name));
	unsigned id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->event_ids, name));

	if (id)
		return id;
	id = EVENT_ID_FIRST_USER + writer->event_names->len;
	g_hash_table_insert(writer->event_ids, g_strdup(name), KEY(id));
	g_ptr_array_add(writer->event_names, trace_path(name));
	if (!writer->history)
		trace_output_add_event_name(writer->output, id,
					    writer->event_names->pdata[id - EVENT_ID_FIRST_USER]);
	return id;
}

void writer_event(struct writer_thread *thread, uint64_t time, const struct named_event *event)
{
	GString *body = g_string_truncate(thread->writer->scratch, 0);
	unsigned id = event_id(thread->writer, event);

	detail_records_add_event(body, event);
	add_item(thread,
		 (struct item){ .kind = ITEM_EVENT, .time = time, .value = id, .size = body->len },
		 body->str);
}

void writer_builtin_event(struct writer_thread *thread, uint64_t time, unsigned id,
			  const void *data, size_t size)
{
	struct {
		uint16_t size;
		uint8_t data[MAX_BUILTIN_EVENT_BYTES];
	} payload = { .size = size };

	memcpy(payload.data, data, size);
	add_call_item(
		thread, (struct item){ .kind = ITEM_EVENT, .time = time, .value = id },
		&(struct call_details){ .values = { &payload, sizeof(payload.size) + size } });
}

void writer_lost(struct writer_thread *thread, uint64_t time, uint64_t records)
{
	add_bare_item(thread, ITEM_LOST, time, records);
}

void writer_switch_out(struct writer_thread *thread, unsigned cpu, uint64_t time, bool preempted)
{
	add_bare_item(thread, preempted ? ITEM_PREEMPTION : ITEM_SWITCH_OUT, time, cpu);
}

void writer_switch_in(struct writer_thread *thread, unsigned cpu, uint64_t time)
{
	add_bare_item(thread, ITEM_SWITCH_IN, time, cpu);
}

void writer_wakeup(struct writer_thread *thread, uint64_t switch_in_time,
		   const struct wakeup *wakeup)
{
	struct wakeup_record record = { .switch_in_time = switch_in_time,
					.time = wakeup->time,
					.waker = wakeup->waker,
					.tid = wakeup->tid,
					.pid = wakeup->pid };

	memcpy(record.name, wakeup->name, strnlen(wakeup->name, sizeof(record.name) - 1));
	add_item(thread,
		 (struct item){
			 .kind = ITEM_WAKEUP, .time = switch_in_time, .size = sizeof(record) },
		 &record);
}

void writer_wait(struct writer_thread *thread, uint64_t start, uint64_t end)
{
	struct wait_record record = { start, end };

	add_item(thread, (struct item){ .kind = ITEM_WAIT, .time = end, .size = sizeof(record) },
		 &record);
}

bool writer_takes_calls(const struct writer_thread *thread, unsigned *depth)
{
	return !thread->is_in_history && trace_output_takes_calls(thread, depth);
}

void writer_add_calls(struct writer_thread *thread, const struct call_run *run)
{
	trace_output_add_calls(thread, run);
}

void writer_cost(struct writer_thread *thread, uint64_t time, uint64_t cost_ns)
{
	add_bare_item(thread, ITEM_COST, time, cost_ns);
}

static struct item task_item(enum item_kind kind, unsigned cpu, uint64_t time, size_t size,
			     bool asked_for)
{
	return (struct item){ time, cpu, size, asked_for ? PERF_FLAG_ASKED_FOR : 0, kind };
}

void writer_thread_birth(struct writer_thread *thread, unsigned cpu, uint64_t time,
			 struct task_birth birth, bool asked_for)
{
	add_item(thread, task_item(ITEM_THREAD_BIRTH, cpu, time, sizeof(birth), asked_for), &birth);
}

void writer_thread_rename(struct writer_thread *thread, unsigned cpu, uint64_t time,
			  const char *name, bool asked_for)
{
	char body[THREAD_NAME_SIZE] = { 0 };

	g_strlcpy(body, name, sizeof(body));
	add_item(thread, task_item(ITEM_NAME, cpu, time, sizeof(body), asked_for), body);
}

void writer_thread_name(struct writer_thread *thread, unsigned cpu, uint64_t time, const char *name)
{
	writer_thread_rename(thread, cpu, time, name, false);
}

void writer_thread_exit(struct writer_thread *thread, unsigned cpu, uint64_t time, bool asked_for)
{
	add_item(thread, task_item(ITEM_THREAD_EXIT, cpu, time, 0, asked_for), NULL);
}

struct writer_stream *writer_add_stream(struct writer *writer, const char *name)
{
	struct writer_stream *stream = g_new(struct writer_stream, 1);

	*stream = (struct writer_stream){ writer, g_strdup(name), g_string_new(NULL) };
	g_ptr_array_add(writer->streams, stream);
	return stream;
}

bool writer_stream_evicts(const struct writer_stream *stream)
{
	return stream->writer->history;
}

void writer_stream_define(struct writer_stream *stream, const void *bytes, size_t size)
{
	if (!stream->writer->history)
		trace_output_add_to_stream(stream->writer->output, stream->name, bytes, size);
	else if (stream->writer->output)
		g_string_append_len(stream->definitions, bytes, size);
}

void writer_stream_record(struct writer_stream *stream, uint64_t time, const void *bytes,
			  size_t size)
{
	if (stream->writer->history)
		history_add(stream->writer->history, stream->name,
			    &(struct item){ .kind = ITEM_STREAM, .time = time, .size = size },
			    bytes);
	else
		trace_output_add_to_stream(stream->writer->output, stream->name, bytes, size);
}

static char *note_line(const char *kind, const char *raw)
{
	g_autofree char *text = text_printable(raw);

	return g_strconcat(kind, " ", text, NULL);
}

static void add_note(struct writer *writer, const char *kind, const char *text)
{
	char *line = note_line(kind, text);

	g_ptr_array_add(writer->notes, line);
	if (writer->output)
		trace_output_add_note(writer->output, line);
}

void writer_note(struct writer *writer, const char *text)
{
	add_note(writer, "NOTE", text);
}

void writer_inform(struct writer *writer, const char *text)
{
	add_note(writer, "INFO", text);
}

void writer_inlined_copies(struct writer *writer, const char *module, uint64_t offset,
			   unsigned copies)
{
	g_autofree char *name = trace_path(module);
	g_autofree char *text = g_strdup_printf("%u %" PRIx64 " %s", copies, offset, name);

	add_note(writer, "INLINED", text);
}

static void declare_cost(struct trace_output *output, struct tracing_cost cost)
{
	g_autofree char *text =
		g_strdup_printf("COST %" PRIu64 " %" PRIu64, cost.total_ns, cost.per_call_ns);

	if (cost.total_ns || cost.per_call_ns)
		trace_output_add_note(output, text);
}

void writer_set_cost(struct writer *writer, struct tracing_cost cost)
{
	writer->cost = cost;
	if (writer->output)
		declare_cost(writer->output, cost);
}

void writer_set_closing_lines(struct writer *writer,
			      void (*describe)(void *context, GPtrArray *lines), void *context)
{
	writer->describe = describe;
	writer->describe_context = context;
}

static void add_closing_lines(const struct writer *writer, struct trace_output *output)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

	if (writer->describe)
		writer->describe(writer->describe_context, lines);
	POINTERS_FOREACH (const char, line, lines)
		trace_output_add_note(output, line);
}

void writer_set_exit(struct writer *writer, int status, const struct rusage *usage)
{
	info_file_set_exit(writer->info, status, usage);
}

bool writer_wants_flush(const struct writer *writer)
{
	return writer->output && trace_output_wants_flush(writer->output, writer->symbols);
}

static struct error *flush(struct writer *writer, bool is_routine)
{
	if (!writer->history)
		return trace_output_flush(writer->output, writer->symbols, is_routine);
	forget_evicted_sessions(writer);
	return writer->output ? trace_output_flush(writer->output, NULL, is_routine) : NULL;
}

struct error *writer_flush(struct writer *writer)
{
	return flush(writer, false);
}

struct error *writer_flush_progress(struct writer *writer)
{
	return flush(writer, true);
}

struct error *writer_close(struct writer *writer)
{
	AUTO(error) struct error *err = writer_flush(writer);

	if (err && error_code(err) != EFBIG)
		return TAKE(err);
	/* This last flush met the limit, so the recorder has had no chance to note that. */
	if (err)
		writer_note(writer, "the recording ended early, at --max-size");
	if (!writer->output)
		return NULL;
	add_closing_lines(writer, writer->output);
	TRY(writer_flush(writer));
	return trace_directory_write_manifest(writer->directory);
}

static struct error *write_history(struct writer *writer, struct trace_output *output)
{
	g_autoptr(GHashTable) pids = table_new(NULL);

	forget_evicted_sessions(writer);
	POINTERS_FOREACH (const struct writer_session, session, writer->sessions) {
		bool has_parent = g_hash_table_contains(pids, KEY(session->parent_pid));

		trace_output_add_session(output, session->id, session->time, session->pid,
					 has_parent ? session->parent_pid : 0, session->exe_path);
		trace_output_add_command_line(output, session->id, session->command_line);
		g_hash_table_add(pids, KEY(session->pid));
	}
	for (unsigned i = 0; i < writer->event_names->len; i++)
		trace_output_add_event_name(output, EVENT_ID_FIRST_USER + i,
					    writer->event_names->pdata[i]);
	POINTERS_FOREACH (const struct writer_stream, stream, writer->streams)
		trace_output_add_to_stream(output, stream->name, stream->definitions->str,
					   stream->definitions->len);
	symbol_files_mark_unwritten(writer->symbols);
	return history_write(writer->history, output, writer->symbols);
}

struct error *writer_snapshot(struct writer *writer, unsigned number, const char *note)
{
	g_autofree char *line = note_line("INFO", note);
	struct trace_directory *directory;

	TRY(trace_directory_new_snapshot(writer->directory, number, &directory));
	AUTO(trace_output)
	struct trace_output *output =
		trace_output_new(directory, writer->info, writer->min_time_ns);

	trace_output_add_note(output, line);
	POINTERS_FOREACH (const char, earlier, writer->notes)
		trace_output_add_note(output, earlier);
	declare_cost(output, writer->cost);
	add_closing_lines(writer, output);
	/* With info written first, even a snapshot that is cut off is recognised as a trace. */
	TRY(trace_output_flush(output, NULL, false));
	TRY(write_history(writer, output));
	return trace_directory_write_manifest(directory);
}

struct error *writer_save_history(struct writer *writer)
{
	return write_history(writer, writer->output);
}

void writer_watch_history(struct writer *writer, uint64_t time, void (*alarm)(void *context),
			  void *context)
{
	history_watch(writer->history, time, alarm, context);
}
