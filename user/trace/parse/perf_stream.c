#include "user/trace/parse/perf_stream.h"

#include "user/base/containers.h"
#include "user/trace/parse/time_heap.h"

#define CHUNK_BYTES (16 << 10)

struct cpu_file {
	struct cursor cursor;
	struct perf_record record;
	bool has_record;
};

struct perf_stream {
	struct trace_files *files;
	GPtrArray *cpus;
	GHashTable *names;
	struct time_heap heap;
};

static void cpu_file_free(void *pointer)
{
	struct cpu_file *cpu = pointer;

	cursor_clear(&cpu->cursor);
	g_free(cpu);
}

struct perf_stream *perf_stream_new(struct trace_files *files)
{
	struct perf_stream *stream = g_new0(struct perf_stream, 1);

	stream->files = files;
	stream->cpus = g_ptr_array_new_with_free_func(cpu_file_free);
	stream->names = g_hash_table_new(g_str_hash, g_str_equal);
	perf_stream_update(stream);
	return stream;
}

void perf_stream_free(struct perf_stream *stream)
{
	if (!stream)
		return;
	g_hash_table_unref(stream->names);
	g_ptr_array_unref(stream->cpus);
	g_free(stream->heap.items);
	g_free(stream);
}

/* Returns false for the types of record that the reader does not use. */
static bool decode(const struct cursor *cursor, size_t size, struct perf_record *record)
{
	const struct trace_files *files = cursor->files;
	const uint8_t *body = cursor->next + sizeof(struct perf_record_header);
	const uint8_t *trailer = cursor->next + size - sizeof(struct perf_record_trailer);
	size_t body_size = trailer - body, name_start = offsetof(struct perf_name_body, name);

	*record = (struct perf_record){
		.type = TRACE_FIELD(files, cursor->next, struct perf_record_header, type),
		.flags = TRACE_FIELD(files, cursor->next, struct perf_record_header, flags),
		.time = TRACE_FIELD(files, trailer, struct perf_record_trailer, time),
		.tid = TRACE_FIELD(files, trailer, struct perf_record_trailer, tid),
	};
	/* The trailer names the task that ran, which need not be the one the record is about. */
	if (record->type == PERF_TYPE_NAME && body_size > name_start) {
		record->tid = TRACE_FIELD(files, body, struct perf_name_body, tid);
		memcpy(record->name, body + name_start,
		       MIN(body_size - name_start, TASK_NAME_SIZE));
		return true;
	}
	if ((record->type == PERF_TYPE_FORK || record->type == PERF_TYPE_EXIT) &&
	    body_size >= sizeof(struct perf_task_body)) {
		record->tid = TRACE_FIELD(files, body, struct perf_task_body, tid);
		record->time = TRACE_FIELD(files, body, struct perf_task_body, time);
		return true;
	}
	return record->type == PERF_TYPE_SWITCH;
}

static bool read_record(struct cpu_file *cpu)
{
	struct cursor *cursor = &cpu->cursor;

	cpu->has_record = false;
	while (!cpu->has_record && cursor_need(cursor, sizeof(struct perf_record_header))) {
		size_t size =
			TRACE_FIELD(cursor->files, cursor->next, struct perf_record_header, size);
		bool fits = size >=
			    sizeof(struct perf_record_header) + sizeof(struct perf_record_trailer);

		if (fits && !cursor_need(cursor, size))
			break;
		bool is_known = fits && decode(cursor, size, &cpu->record);

		if (!fits || (is_known && cpu->record.time > INT64_MAX)) {
			cursor_reject_record(cursor);
			break;
		}
		cpu->has_record = is_known;
		cursor->next += size;
	}
	return cpu->has_record;
}

static int compare_names(const void *a, const void *b)
{
	const struct cpu_file *const *first = a, *const *second = b;

	return strverscmp((*first)->cursor.name, (*second)->cursor.name);
}

static void find_files(struct perf_stream *stream)
{
	g_autoptr(GDir) directory = g_dir_open(stream->files->path, 0, NULL);

	for (const char *name; directory && (name = g_dir_read_name(directory));) {
		if (!g_str_has_prefix(name, "perf-cpu") || !g_str_has_suffix(name, ".dat") ||
		    g_hash_table_contains(stream->names, name))
			continue;
		struct cpu_file *cpu = g_new0(struct cpu_file, 1);

		cursor_init(&cpu->cursor, stream->files, g_strdup(name), CHUNK_BYTES);
		g_hash_table_add(stream->names, cpu->cursor.name);
		g_ptr_array_add(stream->cpus, cpu);
	}
	g_ptr_array_sort(stream->cpus, compare_names);
}

void perf_stream_update(struct perf_stream *stream)
{
	find_files(stream);
	stream->heap.count = 0;
	for (unsigned i = 0; i < stream->cpus->len; i++) {
		struct cpu_file *cpu = stream->cpus->pdata[i];

		if (cpu->has_record || read_record(cpu))
			time_heap_push(&stream->heap, cpu->record.time, i);
	}
}

static struct cpu_file *earliest(const struct perf_stream *stream)
{
	return stream->cpus->pdata[stream->heap.items[0].source];
}

const struct perf_record *perf_stream_peek(const struct perf_stream *stream)
{
	return stream->heap.count ? &earliest(stream)->record : NULL;
}

void perf_stream_advance(struct perf_stream *stream)
{
	struct cpu_file *cpu = earliest(stream);

	if (read_record(cpu))
		time_heap_delay(&stream->heap, cpu->record.time);
	else
		time_heap_pop(&stream->heap);
}
