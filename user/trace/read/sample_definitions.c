#include "user/trace/read/sample_definitions.h"

#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/base/text.h"
#include "user/trace/common/frame_name.h"
#include "user/trace/common/sample_code_map.h"
#include "user/trace/symbols/labels.h"

struct stored_frame {
	const struct sample_frame *named; /* for a pc, the fallback */
	uint64_t pc;
	bool is_pc;
	bool is_site;
	bool is_inlined;
	/* Of a site: its part of `inlined`. */
	unsigned first_inlined;
	unsigned inlined_count;
};

struct stored_stack {
	uint32_t caller;
	uint32_t frame;
	unsigned depth;
	bool has_pc;
	bool has_site;
	/* With a pc or a site frame, this is valid only while its state is the current one. */
	const struct sample_stack *resolved;
	uint64_t code_state;
	unsigned site_state;
};

struct sample_definitions {
	struct sample_file *file;
	enum demangle_mode demangle;

	/* By id, with a placeholder at 0. */
	GPtrArray *texts;
	GArray *stored_frames;
	GArray *stored_stacks;
	GArray *inlined; /* uint32_t: the frames at sites. Its length is their state. */
	GArray *code_events;
	GHashTable *listed_stacks; /* caller and frame -> id, for stacks that samples list */

	GStringChunk *strings;
	GPtrArray *frames;
	GHashTable *frames_by_name;
	GHashTable *first_offsets; /* symbol and object -> the offset of their first frame */
	struct labels *labels;
	const struct trace_function *unknown;
	GHashTable *stacks;
	GPtrArray *unresolved;
	GTree *code;
	unsigned code_events_applied;
	bool has_new_code;
	uint64_t code_state;
	int code_pid;
};

/* The key of the tables that find a frame or a listed stack by up to three numbers or pointers. */
struct key {
	uint64_t first, second, third;
};

static unsigned hash_pair(uint64_t first, uint64_t second)
{
	return (first * HASH_MULTIPLIER + second) * HASH_MULTIPLIER >> 32;
}

static unsigned hash_key(const void *pointer)
{
	const struct key *key = pointer;

	return hash_pair(key->first, key->second) + key->third;
}

static gboolean keys_equal(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct key)) == 0;
}

static void insert(GHashTable *table, const struct key *key, void *value)
{
	g_hash_table_insert(table, g_memdup2(key, sizeof(*key)), value);
}

static unsigned hash_stack(const void *key)
{
	const struct sample_stack *stack = key;

	return hash_pair((uintptr_t)stack->frame, (uintptr_t)stack->caller);
}

static gboolean stacks_equal(const void *first, const void *second)
{
	const struct sample_stack *a = first, *b = second;

	return a->frame == b->frame && a->caller == b->caller && a->is_inlined == b->is_inlined;
}

static const char *keep(struct sample_definitions *definitions, const char *raw)
{
	g_autofree char *text = text_printable(raw);

	return g_string_chunk_insert_const(definitions->strings, text);
}

struct sample_definitions *sample_definitions_new(struct sample_file *file,
						  enum demangle_mode demangle)
{
	struct sample_definitions *definitions = g_new0(struct sample_definitions, 1);

	definitions->file = file;
	definitions->demangle = demangle;
	definitions->strings = g_string_chunk_new(16 << 10);
	definitions->texts = g_ptr_array_new();
	g_ptr_array_add(definitions->texts, (char *)keep(definitions, ""));
	definitions->stored_frames = g_array_set_size(ARRAY_NEW(struct stored_frame), 1);
	definitions->stored_stacks = g_array_set_size(ARRAY_NEW(struct stored_stack), 1);
	definitions->inlined = ARRAY_NEW(uint32_t);
	definitions->code_events = ARRAY_NEW(struct sample_code_record);
	definitions->listed_stacks = g_hash_table_new_full(hash_key, keys_equal, g_free, NULL);
	definitions->frames = g_ptr_array_new_with_free_func(g_free);
	definitions->frames_by_name = g_hash_table_new_full(hash_key, keys_equal, g_free, NULL);
	definitions->first_offsets = g_hash_table_new_full(hash_key, keys_equal, g_free, g_free);
	definitions->labels = labels_new();
	definitions->stacks = g_hash_table_new_full(hash_stack, stacks_equal, g_free, NULL);
	definitions->unresolved = g_ptr_array_new();
	definitions->code = sample_code_map_new();
	return definitions;
}

void sample_definitions_free(struct sample_definitions *definitions)
{
	if (!definitions)
		return;
	g_tree_unref(definitions->code);
	g_ptr_array_unref(definitions->unresolved);
	g_hash_table_unref(definitions->stacks);
	g_hash_table_unref(definitions->frames_by_name);
	g_hash_table_unref(definitions->first_offsets);
	labels_free(definitions->labels);
	g_ptr_array_unref(definitions->frames);
	g_hash_table_unref(definitions->listed_stacks);
	g_array_unref(definitions->code_events);
	g_array_unref(definitions->inlined);
	g_array_unref(definitions->stored_stacks);
	g_array_unref(definitions->stored_frames);
	g_ptr_array_unref(definitions->texts);
	g_string_chunk_free(definitions->strings);
	g_free(definitions);
}

const char *sample_definitions_text(const struct sample_definitions *definitions, uint32_t id)
{
	return id < definitions->texts->len ? definitions->texts->pdata[id] : NULL;
}

bool sample_definitions_have_stack(const struct sample_definitions *definitions, uint32_t id)
{
	return id && id < definitions->stored_stacks->len;
}

const struct sample_frame *sample_definitions_frame(const struct sample_definitions *definitions,
						    unsigned index)
{
	return index < definitions->frames->len ? definitions->frames->pdata[index] : NULL;
}

static struct stored_frame *frame_at(const struct sample_definitions *definitions, uint32_t id)
{
	GArray *frames = definitions->stored_frames;

	return id && id < frames->len ? &g_array_index(frames, struct stored_frame, id) : NULL;
}

static struct stored_stack *stack_at(const struct sample_definitions *definitions, uint32_t id)
{
	return &g_array_index(definitions->stored_stacks, struct stored_stack, id);
}

#define DEFINED(type, member) SAMPLE_FIELD(definitions->file, type, member)
#define DEFINED_TEXT(type, member) sample_definitions_text(definitions, DEFINED(type, member))

static void read_text(struct sample_definitions *definitions)
{
	const struct sample_file *file = definitions->file;
	g_autofree char *raw = g_strndup((const char *)file->cursor.next + sizeof(file->head),
					 file->head.size - sizeof(file->head));

	g_ptr_array_add(definitions->texts, (char *)keep(definitions, raw));
}

static void name_function(struct sample_definitions *definitions, struct trace_function *function,
			  const struct sample_frame_name *name)
{
	enum demangle_mode mode =
		demangling_for_version(definitions->demangle, definitions->file->version);
	g_autofree char *whole = frame_name_whole(name, mode);
	g_autofree char *plain =
		frame_name_is_inlined_code(name) ? frame_name_plain(name, mode) : NULL;

	function->name = keep(definitions, whole);
	function->plain_name = plain ? keep(definitions, plain) : NULL;
}

static void label_frame(struct sample_definitions *definitions, struct trace_function *function)
{
	/* All code without a name counts as one function, and gets no label. */
	if (!g_str_equal(function->name, SAMPLE_UNKNOWN))
		labels_add(definitions->labels, function, function->module);
	else if (definitions->unknown)
		function->same_as = definitions->unknown;
	else
		definitions->unknown = function;
}

static void read_frame(struct sample_definitions *definitions)
{
	const char *symbol = DEFINED_TEXT(struct sample_frame_record, symbol_text);
	const char *object = DEFINED_TEXT(struct sample_frame_record, object_text);
	const char *script = DEFINED_TEXT(struct sample_frame_record, script_text);
	unsigned line = DEFINED(struct sample_frame_record, line);

	if (!sample_file_check(definitions->file, symbol && object && script, SAMPLE_UNDEFINED))
		return;
	struct sample_frame frame = {
		.function = { .index = definitions->frames->len,
			      .source_file = *script ? script : NULL,
			      .source_line = line },
		.symbol = symbol,
		.object = *object ? object : keep(definitions, SAMPLE_UNKNOWN),
		.origin = code_origin_of(object, script),
	};

	if (definitions->file->head.size >= offsetof(struct sample_frame_record, column))
		frame.function.offset = DEFINED(struct sample_frame_record, offset);
	if (definitions->file->head.size >= sizeof(struct sample_frame_record)) {
		frame.column = DEFINED(struct sample_frame_record, column);
		frame.flags = DEFINED(struct sample_frame_record, flags);
	}
	struct sample_frame_name name = {
		symbol, object, script, line, 0, frame.column, frame.flags
	};

	name_function(definitions, &frame.function, &name);
	if (!frame_name_is_inlined_code(&name))
		frame.flags &= ~FRAME_INLINED;
	struct key by_symbol = { (uintptr_t)symbol, (uintptr_t)frame.object,
				 frame.flags & FRAME_INLINED };
	const uint64_t *first_offset = g_hash_table_lookup(definitions->first_offsets, &by_symbol);

	/*
	 * Overloads are one frame, but two statics with the same symbol are not. One is added so
	 * that a global function, whose offset is 0, can be the second of them.
	 */
	if (!first_offset)
		insert(definitions->first_offsets, &by_symbol,
		       g_memdup2(&frame.function.offset, sizeof(uint64_t)));
	else if (*first_offset != frame.function.offset)
		frame.twin_offset = frame.function.offset + 1;
	struct key by_name = { (uintptr_t)frame.function.name, (uintptr_t)frame.object,
			       frame.twin_offset };
	struct stored_frame stored = { .named = g_hash_table_lookup(definitions->frames_by_name,
								    &by_name),
				       .is_inlined = name.flags & FRAME_INLINED };

	if (!stored.named) {
		frame.function.name_length = strlen(frame.function.name);
		frame.function.module = path_base_name(frame.object);
		struct sample_frame *copy = g_memdup2(&frame, sizeof(frame));

		g_ptr_array_add(definitions->frames, copy);
		insert(definitions->frames_by_name, &by_name, copy);
		label_frame(definitions, &copy->function);
		stored.named = copy;
	}
	g_array_append_val(definitions->stored_frames, stored);
}

static void read_pc_frame(struct sample_definitions *definitions)
{
	const struct stored_frame *fallback =
		frame_at(definitions, DEFINED(struct sample_pc_frame_record, fallback_frame));

	if (!sample_file_check(definitions->file, fallback, SAMPLE_UNDEFINED))
		return;
	struct stored_frame stored = { fallback->named, DEFINED(struct sample_pc_frame_record, pc),
				       .is_pc = true };

	g_array_append_val(definitions->stored_frames, stored);
}

static void read_site_frame(struct sample_definitions *definitions)
{
	const struct stored_frame *host =
		frame_at(definitions, DEFINED(struct sample_site_frame_record, frame));

	if (sample_file_check(definitions->file, host, SAMPLE_UNDEFINED))
		g_array_append_vals(definitions->stored_frames,
				    &(struct stored_frame){ host->named, .is_site = true }, 1);
}

static void read_inlined(struct sample_definitions *definitions)
{
	struct sample_file *file = definitions->file;
	struct stored_frame *site =
		frame_at(definitions, DEFINED(struct sample_inlined_record, site_frame));
	const uint8_t *ids = file->cursor.next + sizeof(struct sample_inlined_record);
	size_t count = (file->head.size - sizeof(struct sample_inlined_record)) / sizeof(uint32_t);
	unsigned first = definitions->inlined->len;

	if (!sample_file_check(file, site && site->is_site && count <= SAMPLE_INLINED_MAX,
			       "is not a possible list of inlined frames"))
		return;
	for (size_t i = 0; i < count; i++) {
		uint32_t id =
			trace_files_integer(file->cursor.files, ids + i * sizeof(id), sizeof(id));

		if (!sample_file_check(file, frame_at(definitions, id), SAMPLE_UNDEFINED))
			return;
		g_array_append_val(definitions->inlined, id);
	}
	site->first_inlined = first;
	site->inlined_count = count;
}

/* Returns the id of the new stack, or 0 if it is malformed. */
static uint32_t add_stack(struct sample_definitions *definitions, uint32_t caller,
			  uint32_t frame_id)
{
	const struct stored_frame *frame = frame_at(definitions, frame_id);

	if (!sample_file_check(definitions->file, frame && caller < definitions->stored_stacks->len,
			       SAMPLE_UNDEFINED))
		return 0;
	struct stored_stack stack = {
		.caller = caller,
		.frame = frame_id,
		.depth = stack_at(definitions, caller)->depth + 1,
		.has_pc = frame->is_pc || stack_at(definitions, caller)->has_pc,
		.has_site = frame->is_site || stack_at(definitions, caller)->has_site
	};

	if (!sample_file_check(definitions->file, stack.depth <= SAMPLE_DEPTH_MAX,
			       "is a stack of more than " G_STRINGIFY(SAMPLE_DEPTH_MAX) " frames"))
		return 0;
	return g_array_append_val(definitions->stored_stacks, stack)->len - 1;
}

static void read_stack(struct sample_definitions *definitions)
{
	add_stack(definitions, DEFINED(struct sample_stack_record, caller_stack),
		  DEFINED(struct sample_stack_record, frame));
}

uint32_t sample_definitions_listed_stack(struct sample_definitions *definitions, size_t offset)
{
	const struct sample_file *file = definitions->file;
	uint32_t id = 0;

	for (size_t i = (file->head.size - offset) / sizeof(id); i-- > 0;) {
		uint32_t frame = trace_files_integer(file->cursor.files,
						     file->cursor.next + offset + i * sizeof(id),
						     sizeof(id));
		struct key pair = { id, frame, 0 };
		uint32_t known =
			GPOINTER_TO_UINT(g_hash_table_lookup(definitions->listed_stacks, &pair));

		id = known ?: add_stack(definitions, id, frame);
		if (!id)
			break;
		if (!known)
			insert(definitions->listed_stacks, &pair, KEY(id));
	}
	return id;
}

static void read_code_event(struct sample_definitions *definitions)
{
	struct sample_code_record event = {
		.head = definitions->file->head,
		.time = DEFINED(struct sample_code_record, time),
		.address = DEFINED(struct sample_code_record, address),
		.size_or_target = DEFINED(struct sample_code_record, size_or_target),
		.pid = DEFINED(struct sample_code_record, pid),
		.frame = DEFINED(struct sample_code_record, frame),
	};

	if (!sample_file_check(definitions->file,
			       event.head.type != SAMPLE_RECORD_CODE_ADDED ||
				       frame_at(definitions, event.frame),
			       SAMPLE_UNDEFINED))
		return;
	g_array_append_val(definitions->code_events, event);
	definitions->has_new_code = true;
}

void sample_definitions_read(struct sample_definitions *definitions)
{
	static const struct {
		size_t size;
		void (*read)(struct sample_definitions *definitions);
	} types[] = {
		[SAMPLE_RECORD_TEXT] = { sizeof(struct sample_record_head), read_text },
		[SAMPLE_RECORD_FRAME] = { offsetof(struct sample_frame_record, offset),
					  read_frame },
		[SAMPLE_RECORD_PC_FRAME] = { sizeof(struct sample_pc_frame_record), read_pc_frame },
		[SAMPLE_RECORD_SITE_FRAME] = { sizeof(struct sample_site_frame_record),
					       read_site_frame },
		[SAMPLE_RECORD_INLINED] = { sizeof(struct sample_inlined_record), read_inlined },
		[SAMPLE_RECORD_STACK] = { sizeof(struct sample_stack_record), read_stack },
		[SAMPLE_RECORD_CODE_ADDED] = { sizeof(struct sample_code_record), read_code_event },
		[SAMPLE_RECORD_CODE_MOVED] = { sizeof(struct sample_code_record), read_code_event },
		[SAMPLE_RECORD_CODE_REMOVED] = { sizeof(struct sample_code_record),
						 read_code_event },
	};
	uint32_t type = definitions->file->head.type;

	if (type < G_N_ELEMENTS(types) && types[type].read &&
	    sample_file_holds(definitions->file, types[type].size))
		types[type].read(definitions);
}

static const struct stored_frame *name_frame(const struct sample_definitions *definitions,
					     uint32_t id, uint64_t time)
{
	const struct stored_frame *frame = frame_at(definitions, id);
	uint32_t code = frame->is_pc ? sample_code_map_find(definitions->code,
							    definitions->code_pid, frame->pc, time)
				     : 0;

	return frame_at(definitions, code ?: id);
}

static const struct sample_stack *intern_stack(struct sample_definitions *definitions,
					       const struct sample_stack *caller,
					       const struct sample_frame *frame, bool is_inlined)
{
	struct sample_stack wanted = { frame, caller, caller ? caller->depth + 1 : 1, is_inlined,
				       caller ? MIN(caller->own, frame->origin) : frame->origin };
	struct sample_stack *stack = g_hash_table_lookup(definitions->stacks, &wanted);

	if (!stack) {
		stack = g_memdup2(&wanted, sizeof(wanted));
		g_hash_table_add(definitions->stacks, stack);
	}
	return stack;
}

/* Returns the stack with a frame on top of it, and the frames that are inlined there. */
static const struct sample_stack *push_frame(struct sample_definitions *definitions,
					     const struct sample_stack *caller,
					     const struct stored_frame *frame)
{
	const struct sample_stack *stack =
		intern_stack(definitions, caller, frame->named, frame->is_inlined);

	for (unsigned i = frame->inlined_count; i-- > 0 && stack->depth < SAMPLE_DEPTH_MAX;) {
		uint32_t id =
			g_array_index(definitions->inlined, uint32_t, frame->first_inlined + i);

		stack = intern_stack(definitions, stack, frame_at(definitions, id)->named, true);
	}
	return stack;
}

static bool is_resolved(const struct sample_definitions *definitions,
			const struct stored_stack *stack)
{
	return stack->resolved &&
	       (!stack->has_pc || stack->code_state == definitions->code_state) &&
	       (!stack->has_site || stack->site_state == definitions->inlined->len);
}

static int compare_code_times(const void *first, const void *second)
{
	const struct sample_code_record *a = first, *b = second;

	return COMPARE(a->time, b->time);
}

static void advance_code(struct sample_definitions *definitions, int pid, uint64_t time)
{
	GArray *events = definitions->code_events;
	unsigned *next = &definitions->code_events_applied;

	if (definitions->has_new_code) {
		g_array_remove_range(events, 0, *next);
		*next = 0;
		/* The sort is stable, which keeps events of one time in the order written. */
		g_array_sort(events, compare_code_times);
		definitions->has_new_code = false;
	}
	definitions->code_state += pid != definitions->code_pid;
	definitions->code_pid = pid;
	for (; *next < events->len; ++*next) {
		const struct sample_code_record *event =
			&g_array_index(events, struct sample_code_record, *next);

		if (event->time > time)
			break;
		sample_code_map_apply(definitions->code, event);
		definitions->code_state++;
	}
}

const struct sample_stack *sample_definitions_resolve(struct sample_definitions *definitions,
						      uint32_t id, int pid, uint64_t time)
{
	GPtrArray *unresolved = definitions->unresolved;
	struct stored_stack *stack = stack_at(definitions, id);

	if (stack->has_pc)
		advance_code(definitions, pid, time);
	for (; stack->depth && !is_resolved(definitions, stack);
	     stack = stack_at(definitions, stack->caller))
		g_ptr_array_add(unresolved, stack);
	while (unresolved->len) {
		const struct sample_stack *caller = stack->resolved;

		stack = g_ptr_array_remove_index_fast(unresolved, unresolved->len - 1);
		stack->code_state = definitions->code_state;
		stack->site_state = definitions->inlined->len;
		stack->resolved = push_frame(definitions, caller,
					     name_frame(definitions, stack->frame, time));
	}
	return stack->resolved;
}

const struct sample_stack *sample_definitions_fold(struct sample_definitions *definitions,
						   const struct sample_stack *whole,
						   struct folding folding)
{
	g_autoptr(GPtrArray) kept = g_ptr_array_sized_new(whole->depth);
	const struct sample_stack *folded = NULL;

	for (const struct sample_stack *part = whole; part; part = part->caller) {
		if (!sample_stack_folds(whole, part, folding))
			g_ptr_array_add(kept, (void *)part);
	}
	for (unsigned i = kept->len; i-- > 0;) {
		const struct sample_stack *part = kept->pdata[i];

		folded = intern_stack(definitions, folded, part->frame, part->is_inlined);
	}
	return folded ?: whole;
}
