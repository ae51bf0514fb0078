#include "user/trace/read/turn_reader.h"

#include <limits.h>

#include "user/base/containers.h"
#include "user/trace/parse/sample_file.h"
#include "user/trace/read/sample_reader.h"

#define TURN(member) SAMPLE_FIELD(file, struct sample_turn_record, member)
#define SHORT(member) SAMPLE_FIELD(file, struct sample_short_turns_record, member)
#define CLOCK(member) SAMPLE_FIELD(file, struct sample_wall_clock_record, member)

struct turn_reader {
	const struct sample_watcher *watcher;
	GHashTable *samples; /* by tid: a GArray of struct sample, by time */
	GArray *frames;	     /* struct sample_frame_name */
	bool has_clock;
};

static void add_samples(struct turn_reader *reader, GArray *samples)
{
	ARRAY_FOREACH (const struct sample, sample, samples) {
		GArray *own = g_hash_table_lookup(reader->samples, KEY(sample->tid));

		if (!own)
			g_hash_table_insert(reader->samples, KEY(sample->tid),
					    own = ARRAY_NEW(struct sample));
		if (sample->kind != SAMPLE_RUNNABLE)
			g_array_append_vals(own, sample, 1);
	}
}

static void give_sample(struct turn_reader *reader, const struct sample *sample,
			uint64_t turn_start)
{
	g_array_set_size(reader->frames, 0);
	for (const struct sample_stack *stack = sample->stack; stack; stack = stack->caller) {
		const struct sample_frame *frame = stack->frame;
		struct sample_frame_name name = {
			frame->symbol,
			frame->object,
			frame->function.source_file,
			.line = frame->function.source_line,
			.column = frame->column,
			.flags = frame->flags | (stack->is_inlined ? FRAME_INLINED : 0)
		};

		g_array_append_val(reader->frames, name);
	}
	reader->watcher->sample(reader->watcher->context,
				&(struct watched_sample){
					.tid = sample->tid,
					.turn_start = turn_start,
					.weight_ns = sample->weight_ns,
					.is_sleep = sample->kind != SAMPLE_ON_CPU,
					.frames = (const void *)reader->frames->data,
					.frame_count = reader->frames->len,
				});
}

static void read_turn(struct turn_reader *reader, struct sample_file *file)
{
	struct sample_turn_record turn = { .start = TURN(start),
					   .end = TURN(end),
					   .waited_ns = TURN(waited_ns),
					   .blocked_ns = TURN(blocked_ns),
					   .runnable_ns = TURN(runnable_ns),
					   .pid = TURN(pid) & INT_MAX,
					   .tid = TURN(tid) & INT_MAX,
					   .flags = TURN(flags) };
	GArray *samples = g_hash_table_lookup(reader->samples, KEY(turn.tid));

	if (!sample_file_check(file,
			       turn.start && turn.start <= turn.end && turn.end <= INT64_MAX &&
				       turn.waited_ns <= turn.end - turn.start,
			       "is not a possible turn"))
		return;
	memcpy(turn.thread_name,
	       file->cursor.next + offsetof(struct sample_turn_record, thread_name),
	       sizeof(turn.thread_name) - 1);
	for (size_t i = samples ? array_count_up_to(samples, turn.start - 1) : 0;
	     samples && i < samples->len &&
	     g_array_index(samples, struct sample, i).time < turn.end;
	     i++)
		give_sample(reader, &g_array_index(samples, struct sample, i), turn.start);
	reader->watcher->turn(reader->watcher->context, &turn);
}

static void read_short_turns(struct turn_reader *reader, struct sample_file *file)
{
	struct sample_short_turns_record turns = { .time = SHORT(time),
						   .longest_ns = SHORT(longest_ns),
						   .pid = SHORT(pid) & INT_MAX,
						   .tid = SHORT(tid) & INT_MAX };
	size_t length = (file->head.size - sizeof(turns)) / sizeof(struct turn_count);
	g_autofree struct turn_count *counts = g_new(struct turn_count, length);

	memcpy(turns.thread_name,
	       file->cursor.next + offsetof(struct sample_short_turns_record, thread_name),
	       sizeof(turns.thread_name) - 1);
	for (size_t i = 0; i < length; i++) {
		const uint8_t *bytes = file->cursor.next + sizeof(turns) + i * sizeof(*counts);

		counts[i] = (struct turn_count){
			TRACE_FIELD(file->cursor.files, bytes, struct turn_count, duration_ns),
			TRACE_FIELD(file->cursor.files, bytes, struct turn_count, count),
		};
	}
	reader->watcher->short_turns(reader->watcher->context, &turns, counts, length);
}

static void read_record(struct turn_reader *reader, struct sample_file *file)
{
	if (file->head.type == SAMPLE_RECORD_WALL_CLOCK &&
	    sample_file_holds(file, sizeof(struct sample_wall_clock_record))) {
		reader->has_clock = true;
		reader->watcher->begin(
			reader->watcher->context,
			&(struct sample_wall_clock_record){ .time = CLOCK(time),
							    .wall_time = CLOCK(wall_time) });
	} else if (file->head.type == SAMPLE_RECORD_TURN &&
		   sample_file_holds(file, sizeof(struct sample_turn_record))) {
		read_turn(reader, file);
	} else if (file->head.type == SAMPLE_RECORD_SHORT_TURNS &&
		   sample_file_holds(file, sizeof(struct sample_short_turns_record))) {
		read_short_turns(reader, file);
	}
}

struct error *turns_read(const char *directory, const struct sample_watcher *watcher)
{
	AUTO(sample_reader) struct sample_reader *sample_reader = NULL;
	AUTO(trace_files) struct trace_files *files = NULL;

	TRY(sample_reader_new(directory, DEMANGLE_NONE, &sample_reader));
	TRY(trace_files_new(directory, &files));
	g_autoptr(GHashTable) samples = table_new((GDestroyNotify)g_array_unref);
	g_autoptr(GArray) frames = ARRAY_NEW(struct sample_frame_name);
	struct turn_reader reader = { watcher, samples, frames, false };
	struct sample_file file;

	add_samples(&reader, sample_reader_recording(sample_reader)->samples);
	add_samples(&reader, sample_reader_recording(sample_reader)->turn_sleeps);
	VALUES_FOREACH (GArray, own, samples)
		g_array_sort(own, compare_leading_key);
	for (bool is_open = sample_file_open(&file, files); is_open && sample_file_next(&file);)
		read_record(&reader, &file);
	cursor_clear(&file.cursor);
	TRY(TAKE(files->error));
	if (reader.has_clock)
		return NULL;
	return error_hint(
		error_new("no event loop was watched when %s was recorded", directory),
		"record with -p PID and without --no-sample, or with -g, or run bputrace stalls -p PID");
}
