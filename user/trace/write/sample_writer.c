#include "user/trace/write/sample_writer.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/trace/common/code_origin.h"
#include "user/trace/common/sample_code_map.h"

#define TEXT_BYTES_MAX (SAMPLE_RECORD_BYTES_MAX - sizeof(struct sample_record_head))
#define HEAD(type, record)                  \
	{                                   \
		type, sizeof(struct record) \
	}

struct sample_writer {
	struct writer *writer;
	struct writer_stream *stream; /* NULL until the first record */
	GHashTable *text_ids;
	GHashTable *definition_ids; /* by record */
	/* By id, less one. */
	GPtrArray *texts;
	GPtrArray *frames;
	GPtrArray *stacks;
	GArray *last_stack; /* uint32_t: the ids of its parts, outermost first */
	GTree *code;
};

static unsigned hash_definition(const void *key)
{
	const uint32_t *words = key;
	uint64_t hash = 0;

	for (size_t i = 0; i < ((const struct sample_record_head *)key)->size / sizeof(*words); i++)
		hash = (hash + words[i]) * HASH_MULTIPLIER;
	return hash >> 32;
}

static gboolean definitions_equal(const void *first, const void *second)
{
	const struct sample_record_head *a = first, *b = second;

	return a->type == b->type && memcmp(a, b, a->size) == 0;
}

struct sample_writer *sample_writer_new(struct writer *writer)
{
	struct sample_writer *samples = g_new0(struct sample_writer, 1);

	samples->writer = writer;
	samples->text_ids = g_hash_table_new(g_str_hash, g_str_equal);
	samples->definition_ids = g_hash_table_new(hash_definition, definitions_equal);
	samples->texts = g_ptr_array_new_with_free_func(g_free);
	samples->frames = g_ptr_array_new_with_free_func(g_free);
	samples->stacks = g_ptr_array_new_with_free_func(g_free);
	samples->last_stack = ARRAY_NEW(uint32_t);
	samples->code = sample_code_map_new();
	return samples;
}

void sample_writer_free(struct sample_writer *samples)
{
	if (!samples)
		return;
	g_tree_unref(samples->code);
	g_hash_table_unref(samples->definition_ids);
	g_hash_table_unref(samples->text_ids);
	g_array_unref(samples->last_stack);
	g_ptr_array_unref(samples->stacks);
	g_ptr_array_unref(samples->frames);
	g_ptr_array_unref(samples->texts);
	g_free(samples);
}

static struct writer_stream *stream_of(struct sample_writer *samples)
{
	static const struct side_header header = { SAMPLE_MAGIC, SIDE_FILE_VERSION,
						   sizeof(struct sample_record_head) };

	if (!samples->stream) {
		samples->stream = writer_add_stream(samples->writer, SAMPLE_FILE);
		writer_stream_define(samples->stream, &header, sizeof(header));
	}
	return samples->stream;
}

static uint32_t text_id(struct sample_writer *samples, const char *text)
{
	if (!text || !*text)
		return 0;
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(samples->text_ids, text));

	if (id)
		return id;
	size_t length = strnlen(text, TEXT_BYTES_MAX);
	struct sample_record_head head = { SAMPLE_RECORD_TEXT, sizeof(head) + length };
	g_autofree char *record = g_malloc(head.size);
	char *copy = g_strdup(text);

	memcpy(mempcpy(record, &head, sizeof(head)), text, length);
	writer_stream_define(stream_of(samples), record, head.size);
	g_ptr_array_add(samples->texts, copy);
	g_hash_table_insert(samples->text_ids, copy, KEY(samples->texts->len));
	return samples->texts->len;
}

static uint32_t definition_id(struct sample_writer *samples, GPtrArray *known, const void *record)
{
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(samples->definition_ids, record));
	size_t size = ((const struct sample_record_head *)record)->size;

	if (id)
		return id;
	void *copy = g_memdup2(record, size);

	writer_stream_define(stream_of(samples), record, size);
	g_ptr_array_add(known, copy);
	g_hash_table_insert(samples->definition_ids, copy, KEY(known->len));
	return known->len;
}

void sample_writer_begin(struct sample_writer *samples, const struct sample_settings *settings)
{
	struct sample_settings_record record = {
		.head = HEAD(SAMPLE_RECORD_SETTINGS, sample_settings_record),
		.frequency = settings->frequency,
		.off_cpu = settings->off_cpu,
		.flags = settings->flags,
	};

	record.cpu_text = text_id(samples, settings->cpu);
	record.event_text = text_id(samples, settings->event);
	writer_stream_define(stream_of(samples), &record, sizeof(record));
}

uint32_t sample_writer_frame(struct sample_writer *samples, const struct sample_frame_name *name)
{
	struct sample_frame_record record = {
		.head = HEAD(SAMPLE_RECORD_FRAME, sample_frame_record),
		.line = name->line,
		.offset = name->offset,
		.column = name->column,
		.flags = name->flags,
	};

	record.symbol_text = text_id(samples, name->symbol);
	record.object_text = text_id(samples, name->object);
	record.script_text = text_id(samples, name->script);
	return definition_id(samples, samples->frames, &record);
}

uint32_t sample_writer_pc_frame(struct sample_writer *samples, uint64_t pc, uint32_t fallback)
{
	struct sample_pc_frame_record record = {
		.head = HEAD(SAMPLE_RECORD_PC_FRAME, sample_pc_frame_record),
		.pc = pc,
		.fallback_frame = fallback,
	};

	return definition_id(samples, samples->frames, &record);
}

uint32_t sample_writer_site_frame(struct sample_writer *samples, uint32_t frame)
{
	struct sample_site_frame_record record = { HEAD(SAMPLE_RECORD_SITE_FRAME,
							sample_site_frame_record),
						   frame, samples->frames->len };

	return definition_id(samples, samples->frames, &record);
}

void sample_writer_inlined(struct sample_writer *samples, uint32_t site_frame,
			   const uint32_t *frames, size_t count)
{
	struct sample_inlined_record record = {
		{ SAMPLE_RECORD_INLINED, sizeof(record) + count * sizeof(*frames) }, site_frame
	};
	g_autofree char *bytes = g_malloc(record.head.size);

	memcpy(mempcpy(bytes, &record, sizeof(record)), frames, count * sizeof(*frames));
	writer_stream_define(stream_of(samples), bytes, record.head.size);
}

/* Returns NULL if it is a frame of another kind. */
static const struct sample_site_frame_record *site_frame_of(const struct sample_writer *samples,
							    uint32_t frame)
{
	const struct sample_site_frame_record *site = samples->frames->pdata[frame - 1];

	return site->head.type == SAMPLE_RECORD_SITE_FRAME ? site : NULL;
}

static uint32_t stack_id(struct sample_writer *samples, const uint32_t *frames, size_t count)
{
	struct sample_stack_record record = { .head = HEAD(SAMPLE_RECORD_STACK,
							   sample_stack_record) };

	for (size_t i = MIN(count, SAMPLE_DEPTH_MAX), depth = 0; i-- > 0; depth++) {
		uint32_t *last = ARRAY_SLOT(uint32_t, samples->last_stack, depth);

		record.frame = frames[i];
		/* Most of a stack is the same as the previous sample's, which saves a lookup. */
		if (!*last || !definitions_equal(samples->stacks->pdata[*last - 1], &record))
			*last = definition_id(samples, samples->stacks, &record);
		record.caller_stack = *last;
	}
	return record.caller_stack;
}

static const char *text_of(const struct sample_writer *samples, uint32_t id)
{
	return id ? samples->texts->pdata[id - 1] : NULL;
}

struct sample_frame_name sample_writer_name(const struct sample_writer *samples, uint32_t frame,
					    int pid, uint64_t time)
{
	if (site_frame_of(samples, frame))
		frame = site_frame_of(samples, frame)->frame;
	const struct sample_record_head *head = samples->frames->pdata[frame - 1];

	while (head->type == SAMPLE_RECORD_PC_FRAME) {
		const struct sample_pc_frame_record *unnamed = samples->frames->pdata[frame - 1];

		frame = sample_code_map_find(samples->code, pid, unnamed->pc, time)
				?: unnamed->fallback_frame;
		head = samples->frames->pdata[frame - 1];
	}
	const struct sample_frame_record *named = samples->frames->pdata[frame - 1];

	return (struct sample_frame_name){ text_of(samples, named->symbol_text),
					   text_of(samples, named->object_text),
					   text_of(samples, named->script_text),
					   named->line,
					   named->offset,
					   named->column,
					   named->flags };
}

struct stack_frame sample_writer_describe(const struct sample_writer *samples, uint32_t frame,
					  int pid, uint64_t time)
{
	struct sample_frame_name name = sample_writer_name(samples, frame, pid, time);
	bool is_compiled = name.script && !code_is_script(name.object, name.script);
	unsigned flags = (name.flags & FRAME_INLINED ? STACK_FRAME_INLINED : 0) |
			 (is_compiled ? STACK_FRAME_COMPILED : 0) |
			 (site_frame_of(samples, frame) ? STACK_FRAME_UNREAD : 0);

	return (struct stack_frame){ name.symbol
					     ?: (name.script ? SAMPLE_ANONYMOUS : SAMPLE_UNKNOWN),
				     name.script ?: name.object, name.line, name.column, flags };
}

void sample_writer_add(struct sample_writer *samples, const struct new_sample *sample)
{
	struct sample_taken_record record = {
		.head = HEAD(SAMPLE_RECORD_SAMPLE, sample_taken_record),
		.time = sample->time,
		.weight_ns = sample->weight_ns,
		.pid = sample->pid,
		.tid = sample->tid,
		.thread_name_text = text_id(samples, sample->thread_name),
		.kind = sample->kind,
		.broken = sample->broken,
	};
	/* The history evicts by time, and a long sleep that has just ended must count as recent. */
	uint64_t end = sample->time + (sample->kind == SAMPLE_ON_CPU ? 0 : sample->weight_ns);
	size_t frame_bytes = sample->frame_count * sizeof(*sample->frames);

	if (!writer_stream_evicts(stream_of(samples)) ||
	    sizeof(record) + frame_bytes > SAMPLE_RECORD_BYTES_MAX) {
		record.stack = stack_id(samples, sample->frames, sample->frame_count);
		frame_bytes = 0;
	}
	record.head.size += frame_bytes;
	g_autofree char *bytes = g_malloc(record.head.size);

	memcpy(mempcpy(bytes, &record, sizeof(record)), sample->frames, frame_bytes);
	writer_stream_record(stream_of(samples), end, bytes, record.head.size);
}

void sample_writer_lost(struct sample_writer *samples, uint64_t time, uint64_t count)
{
	struct sample_lost_record record = { HEAD(SAMPLE_RECORD_LOST, sample_lost_record), time,
					     count };

	writer_stream_record(stream_of(samples), time, &record, sizeof(record));
}

void sample_writer_wall_clock(struct sample_writer *samples, struct sample_wall_clock_record clock)
{
	clock.head =
		(struct sample_record_head)HEAD(SAMPLE_RECORD_WALL_CLOCK, sample_wall_clock_record);
	writer_stream_define(stream_of(samples), &clock, sizeof(clock));
}

void sample_writer_turn(struct sample_writer *samples, struct sample_turn_record turn)
{
	turn.head = (struct sample_record_head)HEAD(SAMPLE_RECORD_TURN, sample_turn_record);
	writer_stream_record(stream_of(samples), turn.end, &turn, sizeof(turn));
}

void sample_writer_short_turns(struct sample_writer *samples,
			       struct sample_short_turns_record turns,
			       const struct turn_count *counts, size_t length)
{
	turns.head = (struct sample_record_head){ SAMPLE_RECORD_SHORT_TURNS,
						  sizeof(turns) + length * sizeof(*counts) };
	g_autofree char *bytes = g_malloc(turns.head.size);

	memcpy(mempcpy(bytes, &turns, sizeof(turns)), counts, length * sizeof(*counts));
	writer_stream_record(stream_of(samples), turns.time, bytes, turns.head.size);
}

static void add_code_event(struct sample_writer *samples, enum sample_record_type type,
			   struct sample_code_record record)
{
	record.head = (struct sample_record_head)HEAD(type, sample_code_record);
	sample_code_map_apply(samples->code, &record);
	writer_stream_define(stream_of(samples), &record, sizeof(record));
}

void sample_writer_code_added(struct sample_writer *samples, uint64_t time, int pid,
			      uint64_t address, uint64_t size, uint32_t frame)
{
	add_code_event(samples, SAMPLE_RECORD_CODE_ADDED,
		       (struct sample_code_record){ .time = time, address, size, pid, frame });
}

void sample_writer_code_moved(struct sample_writer *samples, uint64_t time, int pid, uint64_t from,
			      uint64_t to)
{
	add_code_event(samples, SAMPLE_RECORD_CODE_MOVED,
		       (struct sample_code_record){ .time = time, from, to, pid });
}

void sample_writer_code_removed(struct sample_writer *samples, uint64_t time, int pid,
				uint64_t address, uint64_t size)
{
	add_code_event(samples, SAMPLE_RECORD_CODE_REMOVED,
		       (struct sample_code_record){ .time = time, address, size, pid });
}
