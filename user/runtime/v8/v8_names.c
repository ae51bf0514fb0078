#include "user/runtime/v8/v8_names.h"

#include <string.h>
#include <sys/uio.h>

#include "user/base/containers.h"

#define LINE_SEPARATOR 0x2028
#define PARAGRAPH_SEPARATOR 0x2029
/* About what an entry costs beside its text or its lines. */
#define ENTRY_BYTES 128
/*
 * This many of the newest entries stay whatever their size, since every CPU may be sending a text.
 */
#define MIN_KEPT_ENTRIES 1024

/* What is known under one id. Which fields count depends on the kind. */
struct entry {
	uint64_t id;
	enum v8_record_kind kind;
	GList link; /* in the queue by use */
	size_t bytes;

	GArray *units; /* of a text that is still arriving, in UTF-16 */
	bool has_gaps;

	char *script_name;
	GArray *line_starts; /* uint64_t; NULL if the source was out of reach */
	int line_offset;

	uint32_t frame; /* of a function */
};

struct v8_names {
	struct v8_names_options options;
	GHashTable *entries[V8_RECORD_FUNCTION + 1]; /* by kind, then by id */
	GQueue by_use;				     /* the latest first */
	size_t bytes;
};

static void entry_free(struct entry *entry)
{
	if (!entry)
		return;
	g_clear_pointer(&entry->units, g_array_unref);
	g_clear_pointer(&entry->line_starts, g_array_unref);
	g_free(entry->script_name);
	g_free(entry);
}
DEFINE_AUTO(entry)

struct v8_names *v8_names_new(const struct v8_names_options *options)
{
	struct v8_names *names = g_new0(struct v8_names, 1);

	names->options = *options;
	for (size_t kind = 0; kind < G_N_ELEMENTS(names->entries); kind++)
		names->entries[kind] = g_hash_table_new_full(g_int64_hash, g_int64_equal,
							     (GDestroyNotify)entry_free, NULL);
	return names;
}

void v8_names_free(struct v8_names *names)
{
	if (!names)
		return;
	for (size_t kind = 0; kind < G_N_ELEMENTS(names->entries); kind++)
		g_hash_table_unref(names->entries[kind]);
	g_free(names);
}

/* Removes an entry and hands it over. NULL if there is none. */
static struct entry *take(struct v8_names *names, enum v8_record_kind kind, uint64_t id)
{
	struct entry *entry = g_hash_table_lookup(names->entries[kind], &id);

	if (entry) {
		g_hash_table_steal(names->entries[kind], &id);
		g_queue_unlink(&names->by_use, &entry->link);
		names->bytes -= entry->bytes;
	}
	return entry;
}

static const struct entry *use(struct v8_names *names, enum v8_record_kind kind, uint64_t id)
{
	struct entry *entry = g_hash_table_lookup(names->entries[kind], &id);

	if (entry) {
		g_queue_unlink(&names->by_use, &entry->link);
		g_queue_push_head_link(&names->by_use, &entry->link);
	}
	return entry;
}

static size_t array_bytes(GArray *array)
{
	return array ? (size_t)array->len * g_array_get_element_size(array) : 0;
}

/* Each eval, and each move of a function in the heap, makes a new id, so old ones have to go. */
static void keep(struct v8_names *names, const struct v8_record *record, struct entry *entry)
{
	entry_free(take(names, record->kind, record->id));
	entry->id = record->id;
	entry->kind = record->kind;
	entry->link.data = entry;
	entry->bytes = ENTRY_BYTES + array_bytes(entry->units) + array_bytes(entry->line_starts) +
		       (entry->script_name ? strlen(entry->script_name) : 0);
	g_hash_table_add(names->entries[entry->kind], entry);
	g_queue_push_head_link(&names->by_use, &entry->link);
	names->bytes += entry->bytes;
	while (names->bytes > V8_NAMES_BYTES && names->by_use.length > MIN_KEPT_ENTRIES) {
		const struct entry *oldest = g_queue_peek_tail(&names->by_use);

		names->options.forgotten(names->options.context, oldest->id);
		entry_free(take(names, oldest->kind, oldest->id));
	}
}

static bool read_process_memory(int pid, void *to, size_t size, uint64_t address)
{
	struct iovec local = { to, size }, remote = { (void *)(uintptr_t)address, size };

	return process_vm_readv(pid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

/* node's own scripts are in its file, which outlasts the process. */
static const uint8_t *fetch_piece(const struct v8_names *names, const struct v8_record *record,
				  size_t size, uint8_t **buffer)
{
	const uint8_t *bytes = binary_bytes(names->options.binary,
					    record->piece.address - names->options.bias, size);

	if (!bytes) {
		bytes = *buffer = g_malloc(size);
		if (!read_process_memory(names->options.pid, *buffer, size, record->piece.address))
			return NULL;
	}
	/* The script may have been freed since. */
	return memcmp(bytes, record + 1, record->piece.copied) == 0 ? bytes : NULL;
}

static void copy_piece(const struct v8_names *names, const struct v8_record *record,
		       struct entry *text)
{
	size_t length = record->piece.length, size = length * record->piece.character_size;
	const uint8_t *bytes = (const uint8_t *)(record + 1);
	g_autofree uint8_t *buffer = NULL;

	if (size > record->piece.copied)
		bytes = fetch_piece(names, record, size, &buffer);
	if (!bytes) {
		text->has_gaps = true;
		return;
	}
	g_array_set_size(text->units, MAX(text->units->len, record->piece.offset + length));
	gunichar2 *units = &g_array_index(text->units, gunichar2, record->piece.offset);

	if (record->piece.character_size == sizeof(*units)) {
		memcpy(units, bytes, size);
	} else {
		for (size_t i = 0; i < length; i++)
			units[i] = bytes[i];
	}
}

static void add_piece(struct v8_names *names, const struct v8_record *record)
{
	struct entry *text = take(names, record->kind, record->id);

	if (!text) {
		text = g_new0(struct entry, 1);
		text->units = ARRAY_NEW(gunichar2);
	}
	copy_piece(names, record, text);
	keep(names, record, text);
}

/* JavaScript allows half a surrogate pair, which GLib's converter refuses. NULL if incomplete. */
static char *take_name(struct v8_names *names, uint64_t id, const char *if_empty)
{
	AUTO(entry) struct entry *text = take(names, V8_RECORD_NAME, id);

	if (!text)
		return g_strdup(if_empty);
	if (text->has_gaps)
		return NULL;
	const gunichar2 *units = (const gunichar2 *)text->units->data;
	GString *name = g_string_new(NULL);

	for (size_t i = 0; i < text->units->len; i++) {
		gunichar character = units[i];

		if (character >> 10 == 0x36 && i + 1 < text->units->len &&
		    units[i + 1] >> 10 == 0x37)
			character = 0x10000 + ((character & 0x3ff) << 10 | (units[++i] & 0x3ff));
		g_string_append_unichar(name, character && g_unichar_validate(character) ? character
											 : 0xfffd);
	}
	return g_string_free(name, FALSE);
}

static GArray *find_line_starts(const GArray *source)
{
	const gunichar2 *units = (const gunichar2 *)source->data;
	GArray *starts = ARRAY_NEW(uint64_t);

	for (uint64_t next = 1; next <= source->len; next++) {
		gunichar2 unit = units[next - 1];

		if (unit == '\n' || unit == LINE_SEPARATOR || unit == PARAGRAPH_SEPARATOR ||
		    (unit == '\r' && (next == source->len || units[next] != '\n')))
			g_array_append_val(starts, next);
	}
	return starts;
}

static void add_script(struct v8_names *names, const struct v8_record *record)
{
	AUTO(entry) struct entry *source = take(names, V8_RECORD_SOURCE, record->id);
	g_autofree char *name = take_name(names, record->id, "<eval>");
	struct entry *script = g_new0(struct entry, 1);

	/* An ES module goes by its URL. */
	if (name && g_str_has_prefix(name, "file:///"))
		script->script_name = g_filename_from_uri(name, NULL, NULL);
	if (!script->script_name)
		script->script_name = TAKE(name);
	script->line_offset = record->script.line_offset;
	if (record->script.has_source && source && !source->has_gaps &&
	    source->units->len < V8_MAX_SOURCE_LENGTH)
		script->line_starts = find_line_starts(source->units);
	keep(names, record, script);
}

static unsigned line_at(const struct entry *script, uint32_t position)
{
	if (!script || !script->line_starts)
		return 0;
	int64_t line =
		(int64_t)array_count_up_to(script->line_starts, position) + 1 + script->line_offset;

	return MAX(line, 0);
}

static void add_function(struct v8_names *names, const struct v8_record *record)
{
	const struct entry *script = use(names, V8_RECORD_SCRIPT, record->function.script);
	g_autofree char *name = take_name(names, record->id, JS_ANONYMOUS);

	if (!name)
		return;
	struct sample_frame_name frame = { .symbol = name,
					   .object = JS_OBJECT,
					   .script = script ? script->script_name : NULL,
					   .line = line_at(script, record->function.position) };
	struct entry *function = g_new0(struct entry, 1);

	function->frame = sample_writer_frame(names->options.samples, &frame);
	keep(names, record, function);
}

void v8_names_add(struct v8_names *names, const struct v8_record *record)
{
	if (record->kind == V8_RECORD_SCRIPT)
		add_script(names, record);
	else if (record->kind == V8_RECORD_FUNCTION)
		add_function(names, record);
	else
		add_piece(names, record);
}

uint32_t v8_names_frame(struct v8_names *names, uint64_t id)
{
	const struct entry *function = use(names, V8_RECORD_FUNCTION, id);

	return function ? function->frame : 0;
}
