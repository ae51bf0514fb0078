#include "user/trace/write/trace_output.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/base/inline.h"
#include "user/base/units.h"
#include "user/trace/common/details.h"

/* The buffers stay in the CPU's cache. */
#define FLUSH_BYTES (512 << 10)
#define FLUSH_BYTES_PER_SYMBOL 1024
/* Kept free below --max-size: for the exit status in info, and for notes. */
#define EXIT_STATUS_BYTES 512
#define NOTE_BYTES 1024
/* An upper bound on what a thread adds to task.txt and info. */
#define THREAD_BYTES 96
/* An upper bound on what a session adds to task.txt, its map and the manifest, less its path. */
#define SESSION_BYTES 304
/* An upper bound on the text around the name in a line of events.txt. */
#define EVENT_LINE_BYTES 32
/* What listing a file adds to the manifest, for any file but a module's. */
#define NEW_FILE_BYTES MANIFEST_LINE_BYTES(sizeof("4294967295.details"))
#define PAYLOAD_ALIGNMENT 8
/* Nearer than this to --max-size, records go one by one, so that they use all the room. */
#define MAX_RUN_BYTES (128 << 10)
/* A buffer this large is kept for the next records, since fresh memory has to be faulted in. */
#define LARGE_BUFFER_BYTES (64 << 10)
#define MAX_SPARE_BUFFERS 8

/* In the order of flushing, so that a record never reaches the disk before its marks or details. */
enum thread_file {
	FILE_MARKS,
	FILE_DETAILS,
	FILE_WAKEUPS,
	FILE_WAITS,
	FILE_COSTS,
	FILE_RECORDS,
	THREAD_FILE_COUNT,
};

static const struct {
	const char *suffix;
	struct side_header header;
} thread_file_kinds[THREAD_FILE_COUNT] = {
	{ "marks", { MARKS_MAGIC, SIDE_FILE_VERSION, sizeof(struct mark_record) } },
	{ "details", { DETAILS_MAGIC, SIDE_FILE_VERSION, sizeof(struct detail_record) } },
	{ "wakeups", { WAKEUPS_MAGIC, SIDE_FILE_VERSION, sizeof(struct wakeup_record) } },
	{ "waits", { WAITS_MAGIC, SIDE_FILE_VERSION, sizeof(struct wait_record) } },
	{ "costs", { COSTS_MAGIC, SIDE_FILE_VERSION, sizeof(struct cost_record) } },
	{ .suffix = "dat" },
};

enum text_file {
	TEXT_TASKS,
	TEXT_OPTIONS,
	TEXT_EVENTS,
	TEXT_SIDE,
	TEXT_FILE_COUNT,
};

static const char *const text_file_names[TEXT_FILE_COUNT] = { "task.txt", "default.opts",
							      "events.txt", SIDE_TEXT_FILE };

struct thread_files {
	struct writer_thread handle;
	struct trace_output *output;
	int pid;
	int tid;
	GArray *open_addresses;
	unsigned open_room;
	GString *buffers[THREAD_FILE_COUNT]; /* NULL while nothing waits to be written */
	uint64_t record_count;
	bool is_begun[THREAD_FILE_COUNT];
	bool is_unwritten;
};

struct trace_output {
	struct trace_directory *directory;
	const struct info_file *info;
	struct info_contents contents;
	struct info_header info_header; /* as last written */
	GHashTable *threads;
	GPtrArray *unwritten_threads;
	GPtrArray *spare_buffers;
	GPtrArray *cpu_records;
	GHashTable *streams; /* file name -> GString */
	GString *texts[TEXT_FILE_COUNT];
	uint64_t buffered;
	uint64_t room;
	bool full; /* records are dropped from here on, so that every thread ends at one moment */
	bool failed;
};

static void string_free(void *string)
{
	if (string)
		g_string_free(string, TRUE);
}

static void thread_files_free(void *pointer)
{
	struct thread_files *thread = pointer;

	g_array_unref(thread->open_addresses);
	for (int i = 0; i < THREAD_FILE_COUNT; i++)
		string_free(thread->buffers[i]);
	g_free(thread);
}

/* uftrace refuses a time with more than three digits on either side of the point. */
static void write_min_time(GString *options, uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	uint64_t thousandths = 0;
	size_t unit = 0;

	for (; ns >= 1000 && unit + 1 < G_N_ELEMENTS(units); unit++, ns /= 1000)
		thousandths = ns % 1000;
	g_string_printf(options, "-t %" PRIu64, ns);
	if (thousandths)
		g_string_append_printf(options, ".%03" PRIu64, thousandths);
	g_string_append_printf(options, "%s\n", units[unit]);
}

struct trace_output *trace_output_new(struct trace_directory *directory,
				      const struct info_file *info, uint64_t min_time_ns)
{
	struct trace_output *output = g_new0(struct trace_output, 1);

	output->directory = directory;
	output->info = info;
	output->contents.tids = ARRAY_NEW(int);
	output->threads = table_new(thread_files_free);
	output->unwritten_threads = g_ptr_array_new();
	output->spare_buffers = g_ptr_array_new_with_free_func(string_free);
	output->cpu_records = g_ptr_array_new_with_free_func(string_free);
	output->streams = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, string_free);
	for (int i = 0; i < TEXT_FILE_COUNT; i++)
		output->texts[i] = g_string_new(NULL);
	g_string_printf(output->texts[TEXT_SIDE], "bputrace %d\n", SIDE_FILE_VERSION);
	if (min_time_ns)
		write_min_time(output->texts[TEXT_OPTIONS], min_time_ns);
	g_autoptr(GString) text = info_file_render(info, &output->contents);

	output->room = trace_directory_room(directory);
	output->buffered = (TEXT_FILE_COUNT + 1) * NEW_FILE_BYTES + text->len +
			   output->texts[TEXT_SIDE]->len + output->texts[TEXT_OPTIONS]->len;
	return output;
}

void trace_output_free(struct trace_output *output)
{
	if (!output)
		return;
	trace_directory_free(output->directory);
	g_array_unref(output->contents.tids);
	g_hash_table_unref(output->threads);
	g_ptr_array_unref(output->unwritten_threads);
	g_ptr_array_unref(output->spare_buffers);
	g_ptr_array_unref(output->cpu_records);
	g_hash_table_unref(output->streams);
	for (int i = 0; i < TEXT_FILE_COUNT; i++)
		string_free(output->texts[i]);
	g_free(output);
}

bool trace_output_make_room(struct trace_output *output, size_t size)
{
	output->full |= output->buffered + size + EXIT_STATUS_BYTES + NOTE_BYTES > output->room;
	if (!output->full)
		output->buffered += size;
	return !output->full;
}

/* Returns the text of task.txt, to which the caller appends the rest of the line. */
static GString *begin_task_line(struct trace_output *output, const char *kind, uint64_t time)
{
	g_string_append_printf(output->texts[TEXT_TASKS], "%s timestamp=%" PRIu64 ".%09" PRIu64,
			       kind, time / NS_PER_SEC, time % NS_PER_SEC);
	return output->texts[TEXT_TASKS];
}

bool trace_output_add_session(struct trace_output *output, const char *id, uint64_t time, int pid,
			      int parent_pid, const char *exe_path)
{
	if (!trace_output_make_room(output, SESSION_BYTES + strlen(exe_path)))
		return false;
	if (parent_pid)
		g_string_append_printf(begin_task_line(output, "FORK", time), " pid=%d ppid=%d\n",
				       pid, parent_pid);
	g_string_append_printf(begin_task_line(output, "SESS", time),
			       " pid=%d sid=%s exename=\"%s\"\n", pid, id, exe_path);
	return true;
}

void trace_output_add_command_line(struct trace_output *output, const char *session_id,
				   const char *command_line)
{
	if (command_line &&
	    trace_output_make_room(output, sizeof("PROCESS  \n") + strlen(session_id) +
						   strlen(command_line)))
		g_string_append_printf(output->texts[TEXT_SIDE], "PROCESS %s %s\n", session_id,
				       command_line);
}

void trace_output_add_event_name(struct trace_output *output, unsigned id, const char *name)
{
	if (trace_output_make_room(output, EVENT_LINE_BYTES + strlen(name)))
		g_string_append_printf(output->texts[TEXT_EVENTS], "EVENT: %u %s\n", id, name);
}

void trace_output_add_note(struct trace_output *output, const char *line)
{
	size_t size = strlen(line) + sizeof("\n");

	if (output->buffered + size + EXIT_STATUS_BYTES > output->room)
		return;
	output->buffered += size;
	g_string_append_printf(output->texts[TEXT_SIDE], "%s\n", line);
}

void trace_output_add_to_stream(struct trace_output *output, const char *name, const void *bytes,
				size_t size)
{
	GString *buffer = g_hash_table_lookup(output->streams, name);

	if (!trace_output_make_room(output, size + (buffer ? 0 : NEW_FILE_BYTES)))
		return;
	if (!buffer) {
		buffer = g_string_new(NULL);
		g_hash_table_insert(output->streams, g_strdup(name), buffer);
	}
	g_string_append_len(buffer, bytes, size);
}

struct writer_thread *trace_output_thread(struct trace_output *output, int tid)
{
	struct thread_files *thread = g_hash_table_lookup(output->threads, KEY(tid));

	if (!thread) {
		thread = g_new0(struct thread_files, 1);
		thread->output = output;
		thread->tid = tid;
		thread->open_addresses = ARRAY_NEW(uint64_t);
		g_hash_table_insert(output->threads, KEY(tid), thread);
	}
	return &thread->handle;
}

static void open_buffer(struct thread_files *thread, enum thread_file file)
{
	GPtrArray *spares = thread->output->spare_buffers;

	thread->buffers[file] = file == FILE_RECORDS && spares->len
					? g_ptr_array_steal_index(spares, spares->len - 1)
					: g_string_new(NULL);
	if (file != FILE_RECORDS && !thread->is_begun[file])
		g_string_append_len(thread->buffers[file],
				    (const char *)&thread_file_kinds[file].header,
				    sizeof(struct side_header));
	thread->is_begun[file] = true;
	if (!thread->is_unwritten)
		g_ptr_array_add(thread->output->unwritten_threads, thread);
	thread->is_unwritten = true;
}

static inline void append(struct thread_files *thread, enum thread_file file, const void *bytes,
			  size_t size)
{
	if (G_UNLIKELY(!thread->buffers[file]))
		open_buffer(thread, file);
	GString *buffer = thread->buffers[file];

	if (G_UNLIKELY(buffer->len + size >= buffer->allocated_len)) {
		g_string_append_len(buffer, bytes, size);
		return;
	}
	memcpy(buffer->str + buffer->len, bytes, size);
	buffer->len += size;
}

/* What `size` more bytes of a file add to the trace. A new file has a header and is listed. */
static inline size_t added_bytes(const struct thread_files *thread, enum thread_file file,
				 size_t size)
{
	return size +
	       (size && !thread->is_begun[file] ? sizeof(struct side_header) + NEW_FILE_BYTES : 0);
}

/* Writes details to the side file, but returns complete values instead, which go in TID.dat. */
static struct call_values add_details(struct thread_files *thread, const uint8_t *body, size_t size)
{
	struct call_values values = { 0 };
	struct detail_record detail;

	for (const uint8_t *end = body + size; body < end; body += detail.size) {
		memcpy(&detail, body, sizeof(detail));
		body += sizeof(detail);
		if (detail.kind == DETAIL_VALUES)
			memcpy(&values.unavailable, body, sizeof(values.unavailable));
		if (detail.kind == DETAIL_VALUES && !values.unavailable) {
			values.payload = body + sizeof(values.unavailable);
			values.size = detail.size - sizeof(values.unavailable);
			continue;
		}
		detail.index = thread->record_count;
		append(thread, FILE_DETAILS, &detail, sizeof(detail));
		append(thread, FILE_DETAILS, body, detail.size);
	}
	return values;
}

ALWAYS_INLINE static void add_record(struct thread_files *thread, struct item item,
				     const void *body)
{
	static const char padding[PAYLOAD_ALIGNMENT];
	uint64_t depth = thread->open_addresses->len & CALL_RECORD_DEPTH_MASK;
	struct call_record record = {
		.time = item.time,
		.word = item.kind | CALL_RECORD_MAGIC << CALL_RECORD_MAGIC_SHIFT |
			depth << CALL_RECORD_DEPTH_SHIFT | item.value << CALL_RECORD_ADDRESS_SHIFT,
	};
	size_t size = added_bytes(thread, FILE_RECORDS, sizeof(record)) +
		      added_bytes(thread, FILE_DETAILS, item.size) +
		      added_bytes(thread, FILE_MARKS, item.marks ? sizeof(struct mark_record) : 0);
	struct call_values values = { 0 };

	if (!trace_output_make_room(thread->output, size))
		return;
	if (item.marks)
		append(thread, FILE_MARKS,
		       &(struct mark_record){ .index = thread->record_count, .marks = item.marks },
		       sizeof(struct mark_record));
	if (item.size)
		values = add_details(thread, body, item.size);
	if (values.size)
		record.word |= CALL_RECORD_HAS_PAYLOAD;
	append(thread, FILE_RECORDS, &record, sizeof(record));
	if (values.size) {
		append(thread, FILE_RECORDS, values.payload, values.size);
		append(thread, FILE_RECORDS, padding, -values.size % PAYLOAD_ALIGNMENT);
	}
	thread->record_count++;
}

ALWAYS_INLINE static void add_entry(struct thread_files *thread, struct item item, const void *body)
{
	struct info_contents *contents = &thread->output->contents;

	add_record(thread, item, body);
	*ARRAY_PUSH(uint64_t, thread->open_addresses, &thread->open_room) = item.value;
	contents->deepest_stack = MAX(contents->deepest_stack, thread->open_addresses->len);
}

ALWAYS_INLINE static void add_exit(struct thread_files *thread, struct item item, const void *body)
{
	item.value = *ARRAY_LAST(uint64_t, thread->open_addresses);
	array_drop_last(thread->open_addresses);
	add_record(thread, item, body);
}

void trace_output_entry(struct writer_thread *thread, uint64_t time, uint64_t address,
			unsigned marks)
{
	add_entry(
		(struct thread_files *)thread,
		(struct item){ .kind = ITEM_ENTRY, .time = time, .value = address, .marks = marks },
		NULL);
}

void trace_output_exit(struct writer_thread *thread, uint64_t time, unsigned marks)
{
	add_exit((struct thread_files *)thread,
		 (struct item){ .kind = ITEM_EXIT, .time = time, .marks = marks }, NULL);
}

bool trace_output_takes_calls(const struct writer_thread *handle, unsigned *depth)
{
	const struct thread_files *thread = (const struct thread_files *)handle;

	*depth = thread->open_addresses->len;
	return !thread->output->full &&
	       thread->output->buffered + MAX_RUN_BYTES < thread->output->room;
}

void trace_output_add_calls(struct writer_thread *handle, const struct call_run *run)
{
	struct thread_files *thread = (struct thread_files *)handle;
	struct info_contents *contents = &thread->output->contents;
	size_t size = run->count * sizeof(*run->records),
	       cost_size = run->cost_count * sizeof(*run->costs);

	if (!trace_output_make_room(thread->output,
				    added_bytes(thread, FILE_RECORDS, size) +
					    added_bytes(thread, FILE_COSTS, cost_size)))
		return;
	for (size_t i = 0; i < run->cost_count; i++)
		run->costs[i].index += thread->record_count;
	if (cost_size)
		append(thread, FILE_COSTS, run->costs, cost_size);
	append(thread, FILE_RECORDS, run->records, size);
	thread->record_count += run->count;
	contents->deepest_stack =
		MAX(contents->deepest_stack, thread->open_addresses->len + run->height);
}

static void start_thread(struct thread_files *thread, uint64_t time, int pid)
{
	struct trace_output *output = thread->output;
	bool is_new = !thread->pid;

	/* A reused thread id must not inherit the calls that its last owner left open. */
	while (thread->open_addresses->len)
		trace_output_exit(&thread->handle, time, MARK_END_UNSEEN);
	thread->pid = pid;
	if (!trace_output_make_room(output, THREAD_BYTES))
		return;
	if (is_new)
		g_array_append_val(output->contents.tids, thread->tid);
	g_string_append_printf(begin_task_line(output, "TASK", time), " tid=%d pid=%d\n",
			       thread->tid, pid);
}

static void add_perf_record(struct thread_files *thread, const struct item *item,
			    struct perf_record_header header, const void *body)
{
	GPtrArray *cpus = thread->output->cpu_records;
	struct perf_record_trailer trailer = { thread->pid, thread->tid, item->time };
	size_t body_size = header.size, cpu = item->value;
	bool is_new = cpu >= cpus->len || !cpus->pdata[cpu];

	header.size += sizeof(header) + sizeof(trailer);
	if (!trace_output_make_room(thread->output, header.size + (is_new ? NEW_FILE_BYTES : 0)))
		return;
	if (is_new) {
		g_ptr_array_set_size(cpus, MAX(cpus->len, cpu + 1));
		cpus->pdata[cpu] = g_string_new(NULL);
	}
	g_string_append_len(cpus->pdata[cpu], (const char *)&header, sizeof(header));
	g_string_append_len(cpus->pdata[cpu], body, body_size);
	g_string_append_len(cpus->pdata[cpu], (const char *)&trailer, sizeof(trailer));
}

static void add_switch(struct thread_files *thread, const struct item *item, uint16_t flags)
{
	add_perf_record(thread, item, (struct perf_record_header){ PERF_TYPE_SWITCH, flags, 0 },
			"");
}

static void add_name(struct thread_files *thread, const struct item *item, const char *name)
{
	struct perf_name_body body = { .pid = thread->pid, .tid = thread->tid };

	memcpy(body.name, name, THREAD_NAME_SIZE);
	add_perf_record(thread, item,
			(struct perf_record_header){ PERF_TYPE_NAME, item->marks, sizeof(body) },
			&body);
}

/* `birth` is NULL for an exit. */
static void add_task_change(struct thread_files *thread, const struct item *item, const void *birth)
{
	struct task_birth parent = { 0 };

	if (birth)
		memcpy(&parent, birth, sizeof(parent));
	struct perf_task_body body = { thread->pid, parent.parent_pid, thread->tid,
				       parent.parent_tid, item->time };

	add_perf_record(thread, item,
			(struct perf_record_header){ birth ? PERF_TYPE_FORK : PERF_TYPE_EXIT,
						     item->marks, sizeof(body) },
			&body);
}

static void add_side_record(struct thread_files *thread, enum thread_file file, const void *record,
			    size_t size)
{
	if (trace_output_make_room(thread->output, added_bytes(thread, file, size)))
		append(thread, file, record, size);
}

void trace_output_add(struct writer_thread *handle, const struct item *item, const void *body)
{
	struct thread_files *thread = (struct thread_files *)handle;

	switch (item->kind) {
	case ITEM_ENTRY:
		return add_entry(thread, *item, body);
	case ITEM_EXIT:
		return add_exit(thread, *item, body);
	case ITEM_SWITCH_OUT:
		return add_switch(thread, item, PERF_FLAG_SWITCH_OUT);
	case ITEM_PREEMPTION:
		return add_switch(thread, item, PERF_FLAG_SWITCH_OUT | PERF_FLAG_PREEMPTED);
	case ITEM_SWITCH_IN:
		return add_switch(thread, item, 0);
	case ITEM_NAME:
		return add_name(thread, item, body);
	case ITEM_THREAD_EXIT:
		return add_task_change(thread, item, NULL);
	case ITEM_THREAD_BIRTH:
		return add_task_change(thread, item, body);
	case ITEM_THREAD_START:
		return start_thread(thread, item->time, item->value);
	case ITEM_WAKEUP:
		return add_side_record(thread, FILE_WAKEUPS, body, item->size);
	case ITEM_WAIT:
		return add_side_record(thread, FILE_WAITS, body, item->size);
	case ITEM_COST:
		return add_side_record(thread, FILE_COSTS,
				       &(struct cost_record){ thread->record_count, item->value },
				       sizeof(struct cost_record));
	default:
		return add_record(thread, *item, body);
	}
}

/* Writing the symbols is to stay a small part of each flush. */
bool trace_output_wants_flush(const struct trace_output *output, const struct symbol_files *symbols)
{
	return (output->buffered >= FLUSH_BYTES &&
		output->buffered >=
			symbol_files_count_unwritten(symbols) * FLUSH_BYTES_PER_SYMBOL) ||
	       (output->full && !output->failed);
}

static struct error *flush_metadata(struct trace_output *output, struct symbol_files *symbols,
				    bool is_routine)
{
	output->contents.features |= (symbols ? symbol_files_features(symbols) : 0) |
				     (output->texts[TEXT_EVENTS]->len ? FEATURE_EVENTS : 0);
	g_autoptr(GString) info = info_file_render(output->info, &output->contents);

	/* Some file systems sync a file that is replaced, and that can slow the target down. */
	bool info_is_current =
		is_routine && !output->texts[TEXT_TASKS]->len &&
		memcmp(&output->info_header, info->str, sizeof(output->info_header)) == 0;

	memcpy(&output->info_header, info->str, sizeof(output->info_header));
	if (symbols && !output->failed)
		TRY(symbol_files_flush(symbols, output->directory));
	for (int i = 0; i < TEXT_FILE_COUNT; i++)
		TRY(trace_directory_append(output->directory, text_file_names[i],
					   output->texts[i]));
	return info_is_current ? NULL : trace_directory_replace(output->directory, "info", info);
}

static struct error *flush_thread(struct thread_files *thread)
{
	thread->is_unwritten = false;
	for (int i = 0; i < THREAD_FILE_COUNT; i++) {
		g_autoptr(GString) buffer = TAKE(thread->buffers[i]);

		if (!buffer)
			continue;
		g_autofree char *name =
			g_strdup_printf("%d.%s", thread->tid, thread_file_kinds[i].suffix);

		TRY(trace_directory_append(thread->output->directory, name, buffer));
		if (buffer->allocated_len >= LARGE_BUFFER_BYTES &&
		    thread->output->spare_buffers->len < MAX_SPARE_BUFFERS)
			g_ptr_array_add(thread->output->spare_buffers, TAKE(buffer));
	}
	return NULL;
}

static struct error *flush_records(struct trace_output *output)
{
	GHashTableIter streams;

	POINTERS_FOREACH (struct thread_files, thread, output->unwritten_threads)
		TRY(flush_thread(thread));
	g_ptr_array_set_size(output->unwritten_threads, 0);
	for (unsigned cpu = 0; cpu < output->cpu_records->len; cpu++) {
		g_autofree char *name = g_strdup_printf("perf-cpu%u.dat", cpu);

		if (output->cpu_records->pdata[cpu])
			TRY(trace_directory_append(output->directory, name,
						   output->cpu_records->pdata[cpu]));
	}
	g_hash_table_iter_init(&streams, output->streams);
	for (void *name, *buffer; g_hash_table_iter_next(&streams, &name, &buffer);)
		TRY(trace_directory_append(output->directory, name, buffer));
	return NULL;
}

struct error *trace_output_flush(struct trace_output *output, struct symbol_files *symbols,
				 bool is_routine)
{
	struct error *err = flush_metadata(output, symbols, is_routine);

	if (output->failed)
		return err;
	if (!err)
		err = flush_records(output);
	if (!err && output->full)
		err = error_errno(EFBIG, "the trace reached its size limit");
	output->buffered = 0;
	output->room = trace_directory_room(output->directory);
	if (err) {
		output->full = output->failed = true;
		trace_directory_release_reserve(output->directory);
	}
	return err;
}
