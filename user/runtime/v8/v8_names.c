#include "user/runtime/v8/v8_names.h"

#include <string.h>
#include <sys/uio.h>

#include "user/base/containers.h"
#include "user/runtime/js/js_script.h"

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

	struct js_script *script;
	bool has_source;

	uint32_t frame; /* of a function */
	uint32_t thread;
};

struct v8_names {
	struct v8_names_options options;
	GHashTable *entries[V8_RECORD_FUNCTION + 1]; /* by kind, then by id */
	GQueue by_use;				     /* the latest first */
	size_t bytes;
	struct user_files *files;
};

static void entry_free(struct entry *entry)
{
	if (!entry)
		return;
	g_clear_pointer(&entry->units, g_array_unref);
	js_script_free(entry->script);
	g_free(entry);
}
DEFINE_AUTO(entry)

struct v8_names *v8_names_new(const struct v8_names_options *options)
{
	struct v8_names *names = g_new0(struct v8_names, 1);

	names->options = *options;
	if (options->source_maps)
		names->files = user_files_new(options->pid);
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
	user_files_free(names->files);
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

/* Each eval, and each move of a function in the heap, makes a new id, so old ones have to go. */
static void keep(struct v8_names *names, const struct v8_record *record, struct entry *entry)
{
	entry_free(take(names, record->kind, record->id));
	entry->id = record->id;
	entry->kind = record->kind;
	entry->link.data = entry;
	entry->bytes = ENTRY_BYTES + (entry->units ? entry->units->len * sizeof(gunichar2) : 0) +
		       (entry->script ? js_script_bytes(entry->script) : 0);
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

static void add_script(struct v8_names *names, const struct v8_record *record)
{
	AUTO(entry) struct entry *text = take(names, V8_RECORD_SOURCE, record->id);
	g_autofree char *name = take_name(names, record->id, "<eval>");
	const struct entry *known = use(names, V8_RECORD_SCRIPT, record->id);

	/* If BPF and the tracer have both sent it, the first has taken some of the second's pieces.
	 */
	if (known && known->has_source)
		return;
	/* An ES module goes by its URL. */
	g_autofree char *path = name && g_str_has_prefix(name, "file:///")
					? g_filename_from_uri(name, NULL, NULL)
					: NULL;
	struct js_source source = { path ?: name, .line_offset = record->script.line_offset };
	struct entry *script = g_new0(struct entry, 1);

	script->has_source = record->script.has_source && text && !text->has_gaps &&
			     text->units->len < V8_MAX_SOURCE_LENGTH;
	if (script->has_source) {
		source.text = (const uint16_t *)text->units->data;
		source.length = text->units->len;
	}
	script->script = js_script_new(&source, names->options.source_maps, names->files);
	keep(names, record, script);
}

static void add_function(struct v8_names *names, const struct v8_record *record)
{
	const struct entry *script = use(names, V8_RECORD_SCRIPT, record->function.script);
	g_autofree char *name = take_name(names, record->id, "");

	if (!name || use(names, V8_RECORD_FUNCTION, record->id))
		return;
	struct js_function found =
		script ? js_script_function(script->script, name, record->function.position)
		       : (struct js_function){ .name = TAKE(name) };
	struct sample_frame_name frame = { .symbol = *found.name ? found.name : JS_ANONYMOUS,
					   .object = JS_OBJECT,
					   .script = found.file,
					   .line = found.line,
					   .column = found.column };
	struct entry *function = g_new0(struct entry, 1);

	function->frame = sample_writer_frame(names->options.samples, &frame);
	function->thread = record->function.thread;
	keep(names, record, function);
	g_free(found.name);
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

uint32_t v8_names_thread(struct v8_names *names, uint64_t id)
{
	const struct entry *function = use(names, V8_RECORD_FUNCTION, id);

	return function ? function->thread : 0;
}

bool v8_names_has(struct v8_names *names, uint64_t id)
{
	return use(names, V8_RECORD_FUNCTION, id) || use(names, V8_RECORD_SCRIPT, id);
}
