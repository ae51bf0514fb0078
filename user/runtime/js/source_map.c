#include "user/runtime/js/source_map.h"

#include <json.h>
#include <string.h>

#include "user/base/containers.h"

#define MAX_SEGMENTS (16 << 20)
#define MAX_TEXT_BYTES 1024
/* The parser's tree takes some 60 bytes for a value, and 16 times that for an object. */
#define MAX_JSON_VALUES (4 << 20)
#define VALUES_OF_OBJECT 16
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* A map may start with a line that keeps a browser from running it. */
#define SCRIPT_GUARD ")]}'"

#define DIGIT_BITS 5
#define MORE_DIGITS (1 << DIGIT_BITS)

/* A segment has the first of these, the first four, or all. */
enum field {
	GENERATED_COLUMN,
	SOURCE,
	LINE,
	COLUMN,
	NAME,
	FIELDS,
};

struct segment {
	uint64_t generated; /* the line, then the column */
	uint32_t file;	    /* indexes of texts */
	uint32_t name;
	uint32_t line;
	uint32_t column;
};

struct source_map {
	GArray *segments;
	GPtrArray *texts; /* the first is NULL */
	size_t text_bytes;
};

/* A whole map, or one part of an index map. */
struct section {
	const char *directory;
	int64_t line;
	int64_t column; /* applies only to the first line */
	uint32_t first_source;
	uint32_t source_count;
	uint32_t first_name;
	uint32_t name_count;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tokener, json_tokener_free)

static uint64_t place_key(uint64_t line, uint32_t column)
{
	return line << 32 | column;
}

/* NULL unless it is there and has this type. */
static json_object *member(json_object *object, const char *name, json_type type)
{
	json_object *value = NULL;

	json_object_object_get_ex(object, name, &value);
	return json_object_is_type(value, type) ? value : NULL;
}

static const char *text_at(json_object *array, size_t index)
{
	json_object *value = json_object_array_get_idx(array, index);

	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

static void add_text(struct source_map *map, const char *text)
{
	char *copy = text && *text ? g_strndup(text, strnlen(text, MAX_TEXT_BYTES)) : NULL;

	map->text_bytes += sizeof(copy) + (copy ? strlen(copy) : 0);
	g_ptr_array_add(map->texts, copy);
}

/* A source is a URL. One that names no file, such as webpack://app/src/main.ts, stays as it is. */
static char *resolve_source(const char *directory, const char *root, const char *source)
{
	g_autofree char *prefix = g_strndup(root, strnlen(root, MAX_TEXT_BYTES));
	g_autofree char *url = *prefix && *source != '/' && !g_uri_peek_scheme(source)
				       ? g_build_path("/", prefix, source, NULL)
				       : g_strdup(source);

	if (g_uri_peek_scheme(url))
		return g_filename_from_uri(url, NULL, NULL) ?: TAKE(url);
	g_autofree char *path = g_uri_unescape_string(url, NULL) ?: g_strdup(url);

	return directory ? g_canonicalize_filename(path, directory) : TAKE(path);
}

static struct error *add_texts(struct source_map *map, json_object *object, struct section *section)
{
	json_object *sources = member(object, "sources", json_type_array);
	json_object *names = member(object, "names", json_type_array);
	const char *root = json_object_get_string(member(object, "sourceRoot", json_type_string));

	if (!sources)
		return error_new("it has no list of sources");
	section->first_source = map->texts->len;
	section->source_count = json_object_array_length(sources);
	for (size_t i = 0; i < section->source_count; i++) {
		const char *source = text_at(sources, i);
		g_autofree char *path =
			source ? resolve_source(section->directory, root ?: "", source) : NULL;

		add_text(map, path);
		if (map->text_bytes > SOURCE_MAP_MAX_BYTES)
			return error_new("it has too many sources");
	}
	section->first_name = map->texts->len;
	section->name_count = names ? json_object_array_length(names) : 0;
	for (size_t i = 0; i < section->name_count; i++)
		add_text(map, text_at(names, i));
	return NULL;
}

static int base64_digit(char character)
{
	if (character >= 'A' && character <= 'Z')
		return character - 'A';
	if (character >= 'a' && character <= 'z')
		return character - 'a' + 26;
	if (character >= '0' && character <= '9')
		return character - '0' + 52;
	return character == '+' ? 62 : character == '/' ? 63 : -1;
}

/* Adds a number in Base64 VLQ to `*value`, which must stay within 31 bits. */
static bool add_number(const char **at, int64_t *value)
{
	int64_t bits = 0;

	for (int shift = 0, digit = MORE_DIGITS; digit & MORE_DIGITS; shift += DIGIT_BITS) {
		digit = base64_digit(*(*at)++);
		if (digit < 0 || shift > 32)
			return false;
		bits |= (int64_t)(digit & (MORE_DIGITS - 1)) << shift;
	}
	*value += bits & 1 ? -(bits >> 1) : bits >> 1;
	return *value >= 0 && *value <= INT32_MAX;
}

/* `fields` are those of the segment before, since each number is a difference. */
static bool read_segment(const char **at, const struct section *section, int64_t *fields,
			 struct segment *segment)
{
	int count = 0;

	for (; **at && **at != ',' && **at != ';'; count++) {
		if (count == FIELDS || !add_number(at, &fields[count]))
			return false;
	}
	if (count == SOURCE)
		return true;
	segment->file = section->first_source + fields[SOURCE];
	segment->name = count == FIELDS ? section->first_name + fields[NAME] : 0;
	segment->line = fields[LINE];
	segment->column = fields[COLUMN];
	return count >= NAME && fields[SOURCE] < section->source_count &&
	       (count == NAME || fields[NAME] < section->name_count);
}

static struct error *add_segments(struct source_map *map, const char *at,
				  const struct section *section)
{
	int64_t fields[FIELDS] = { 0 }, line = 0;

	while (*at) {
		struct segment segment = { 0 };

		if (*at == ';') {
			line++;
			fields[GENERATED_COLUMN] = 0;
		}
		if (*at == ';' || *at == ',') {
			at++;
			continue;
		}
		if (!read_segment(&at, section, fields, &segment))
			return error_new("its mappings are damaged at line %" G_GINT64_FORMAT,
					 section->line + line + 1);
		if (map->segments->len >= MAX_SEGMENTS)
			return error_new("it has over %d mappings", MAX_SEGMENTS);
		segment.generated =
			place_key(section->line + line,
				  fields[GENERATED_COLUMN] + (line ? 0 : section->column));
		g_array_append_val(map->segments, segment);
	}
	return NULL;
}

static struct error *add_section(struct source_map *map, json_object *object,
				 struct section section)
{
	json_object *mappings = member(object, "mappings", json_type_string);

	if (!mappings)
		return error_new("it has no mappings");
	TRY(add_texts(map, object, &section));
	return add_segments(map, json_object_get_string(mappings), &section);
}

static struct error *add_sections(struct source_map *map, json_object *sections,
				  const char *directory)
{
	for (size_t i = 0; i < json_object_array_length(sections); i++) {
		json_object *part = json_object_array_get_idx(sections, i);
		json_object *offset = member(part, "offset", json_type_object);
		struct section section = {
			.directory = directory,
			.line = json_object_get_int(member(offset, "line", json_type_int)),
			.column = json_object_get_int(member(offset, "column", json_type_int)),
		};

		if (!offset || section.line < 0 || section.column < 0)
			return error_new("a section has no valid offset");
		/* The previous section's last mapping ends here. */
		g_array_append_vals(
			map->segments,
			&(struct segment){ .generated = place_key(section.line, section.column) },
			1);
		TRY(add_section(map, member(part, "map", json_type_object), section));
	}
	return NULL;
}

static bool has_too_many_values(const char *json, size_t size)
{
	bool in_string = false;
	size_t count = 0;

	for (size_t i = 0; i < size; i++) {
		if (json[i] == '"')
			in_string = !in_string;
		else if (json[i] == '\\')
			i++;
		else if (!in_string)
			count += json[i] == '{' || json[i] == '[' ? VALUES_OF_OBJECT
								  : json[i] == ',';
	}
	return count > MAX_JSON_VALUES;
}

static size_t preamble_size(const char *json, size_t size)
{
	const char *newline = memchr(json, '\n', size);

	if (newline && size > strlen(SCRIPT_GUARD) &&
	    !memcmp(json, SCRIPT_GUARD, strlen(SCRIPT_GUARD)))
		return newline - json;
	return size > strlen(BYTE_ORDER_MARK) &&
			       !memcmp(json, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK))
		       ? strlen(BYTE_ORDER_MARK)
		       : 0;
}

static struct error *parse_json(const char *json, size_t size, json_object **out)
{
	if (!size)
		return error_new("it is empty");
	if (size > SOURCE_MAP_MAX_BYTES || has_too_many_values(json, size))
		return error_new("it is too large");
	g_autoptr(json_tokener) tokener = json_tokener_new();
	size_t skipped = preamble_size(json, size);

	/* Otherwise it takes comments and single quotes, in which values could hide from the count.
	 */
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	*out = json_tokener_parse_ex(tokener, json + skipped, (int)(size - skipped));
	enum json_tokener_error result = json_tokener_get_error(tokener);

	if (result == json_tokener_continue)
		return error_new("it is cut short");
	if (result != json_tokener_success)
		return error_new("it is not JSON (%s)", json_tokener_error_desc(result));
	return NULL;
}

static bool is_sorted(const GArray *segments)
{
	for (unsigned i = 1; i < segments->len; i++) {
		if (g_array_index(segments, struct segment, i).generated <
		    g_array_index(segments, struct segment, i - 1).generated)
			return false;
	}
	return true;
}

struct error *source_map_parse(const char *json, size_t size, const char *directory,
			       struct source_map **out)
{
	AUTO(source_map) struct source_map *map = g_rc_box_new0(struct source_map);
	g_autoptr(json_object) root = NULL;

	map->segments = ARRAY_NEW(struct segment);
	map->texts = g_ptr_array_new_with_free_func(g_free);
	add_text(map, NULL);
	TRY(parse_json(json, size, &root));
	if (json_object_get_int(member(root, "version", json_type_int)) != 3)
		return error_new("it is no source map of version 3");
	json_object *sections = member(root, "sections", json_type_array);

	TRY(sections ? add_sections(map, sections, directory)
		     : add_section(map, root, (struct section){ .directory = directory }));
	if (!is_sorted(map->segments))
		g_array_sort(map->segments, compare_leading_key);
	*out = TAKE(map);
	return NULL;
}

struct source_map *source_map_share(struct source_map *map)
{
	return g_rc_box_acquire(map);
}

static void clear_map(void *pointer)
{
	struct source_map *map = pointer;

	g_array_unref(map->segments);
	g_ptr_array_unref(map->texts);
}

void source_map_free(struct source_map *map)
{
	if (map)
		g_rc_box_release_full(map, clear_map);
}

size_t source_map_bytes(const struct source_map *map)
{
	return map->text_bytes + map->segments->len * sizeof(struct segment);
}

bool source_map_find(const struct source_map *map, unsigned line, unsigned column,
		     struct source_mapping *out)
{
	const struct segment *segment = array_floor(map->segments, place_key(line, column));

	if (segment)
		*out = (struct source_mapping){ .generated_line = segment->generated >> 32,
						.generated_column = (uint32_t)segment->generated,
						.file = map->texts->pdata[segment->file],
						.name = map->texts->pdata[segment->name],
						.line = segment->line,
						.column = segment->column };
	return segment;
}
