#include "user/runtime/v8_names.h"

#include <string.h>
#include <sys/uio.h>

#include "user/base/containers.h"

#define LINE_SEPARATOR 0x2028
#define PARAGRAPH_SEPARATOR 0x2029

/* Each of these starts with its key. */
struct text {
	uint64_t id;
	GArray *units; /* UTF-16 */
	bool has_gaps;
};

struct script {
	uint64_t id;
	char *name;
	GArray *line_starts; /* uint64_t; NULL if the source was out of reach */
	int line_offset;
};

struct function {
	uint64_t id;
	uint32_t frame;
};

struct v8_names {
	struct sample_writer *samples;
	int pid;
	const struct binary *binary;
	uint64_t bias;
	GHashTable *texts[V8_RECORD_SOURCE + 1]; /* that are still arriving, by kind */
	GHashTable *scripts;
	GHashTable *functions;
};

static void text_free(struct text *text)
{
	if (text)
		g_array_unref(text->units);
	g_free(text);
}
DEFINE_AUTO(text)

static void script_free(struct script *script)
{
	g_free(script->name);
	g_clear_pointer(&script->line_starts, g_array_unref);
	g_free(script);
}

static GHashTable *set_by_id(GDestroyNotify free_item)
{
	return g_hash_table_new_full(g_int64_hash, g_int64_equal, free_item, NULL);
}

struct v8_names *v8_names_new(struct sample_writer *samples, int pid, const struct binary *binary,
			      uint64_t bias)
{
	struct v8_names *names = g_new(struct v8_names, 1);

	*names = (struct v8_names){
		.samples = samples,
		.pid = pid,
		.binary = binary,
		.bias = bias,
		.texts = { set_by_id((GDestroyNotify)text_free),
			   set_by_id((GDestroyNotify)text_free) },
		.scripts = set_by_id((GDestroyNotify)script_free),
		.functions = set_by_id(g_free),
	};
	return names;
}

void v8_names_free(struct v8_names *names)
{
	if (!names)
		return;
	g_hash_table_unref(names->texts[V8_RECORD_NAME]);
	g_hash_table_unref(names->texts[V8_RECORD_SOURCE]);
	g_hash_table_unref(names->scripts);
	g_hash_table_unref(names->functions);
	g_free(names);
}

bool read_process_memory(int pid, void *to, size_t size, uint64_t address)
{
	struct iovec local = { to, size }, remote = { (void *)(uintptr_t)address, size };

	return process_vm_readv(pid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

/* node's own scripts are in its file, which outlasts the process. */
static const uint8_t *fetch_piece(const struct v8_names *names, const struct v8_record *record,
				  size_t size, uint8_t **buffer)
{
	const uint8_t *bytes =
		binary_bytes(names->binary, record->piece.address - names->bias, size);

	if (!bytes) {
		bytes = *buffer = g_malloc(size);
		if (!read_process_memory(names->pid, *buffer, size, record->piece.address))
			return NULL;
	}
	/* The script may have been freed since. */
	return memcmp(bytes, record + 1, record->piece.copied) == 0 ? bytes : NULL;
}

static void add_piece(struct v8_names *names, const struct v8_record *record)
{
	struct text *text = g_hash_table_lookup(names->texts[record->kind], &record->id);
	size_t length = record->piece.length, size = length * record->piece.character_size;
	const uint8_t *bytes = (const uint8_t *)(record + 1);
	g_autofree uint8_t *buffer = NULL;

	if (!text) {
		text = g_new0(struct text, 1);
		text->id = record->id;
		text->units = ARRAY_NEW(gunichar2);
		g_hash_table_add(names->texts[record->kind], text);
	}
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

static struct text *take_text(struct v8_names *names, enum v8_record_kind kind, uint64_t id)
{
	void *text = NULL;

	g_hash_table_steal_extended(names->texts[kind], &id, &text, NULL);
	return text;
}

/* JavaScript allows half a surrogate pair, which GLib's converter refuses. NULL if incomplete. */
static char *take_name(struct v8_names *names, uint64_t id, const char *if_empty)
{
	AUTO(text) struct text *text = take_text(names, V8_RECORD_NAME, id);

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
	AUTO(text) struct text *source = take_text(names, V8_RECORD_SOURCE, record->id);
	g_autofree char *name = take_name(names, record->id, "<eval>");
	struct script *script = g_new0(struct script, 1);

	script->id = record->id;
	/* An ES module goes by its URL. */
	if (name && g_str_has_prefix(name, "file:///"))
		script->name = g_filename_from_uri(name, NULL, NULL);
	if (!script->name)
		script->name = TAKE(name);
	script->line_offset = record->script.line_offset;
	if (record->script.has_source && source && !source->has_gaps &&
	    source->units->len < V8_MAX_SOURCE_LENGTH)
		script->line_starts = find_line_starts(source->units);
	g_hash_table_add(names->scripts, script);
}

static unsigned line_at(const struct script *script, uint32_t position)
{
	if (!script || !script->line_starts)
		return 0;
	int64_t line =
		(int64_t)array_count_up_to(script->line_starts, position) + 1 + script->line_offset;

	return MAX(line, 0);
}

static void add_function(struct v8_names *names, const struct v8_record *record)
{
	const struct script *script = g_hash_table_lookup(names->scripts, &record->function.script);
	g_autofree char *name = take_name(names, record->id, JS_ANONYMOUS);

	if (!name)
		return;
	struct sample_frame_name frame = { .symbol = name,
					   .object = JS_OBJECT,
					   .script = script ? script->name : NULL,
					   .line = line_at(script, record->function.position) };
	struct function *function = g_new(struct function, 1);

	*function = (struct function){ record->id, sample_writer_frame(names->samples, &frame) };
	g_hash_table_add(names->functions, function);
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
	const struct function *function = g_hash_table_lookup(names->functions, &id);

	return function ? function->frame : 0;
}
