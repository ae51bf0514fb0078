#include "user/runtime/js/js_script.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/runtime/js/function_head.h"

#define LINE_SEPARATOR 0x2028
#define PARAGRAPH_SEPARATOR 0x2029

struct js_script {
	char *name;
	int line_offset;
	/* These hold uint64_t offsets, and are NULL if the text was out of reach. */
	GArray *line_starts;
	GArray *first_bodies; /* for each line where a function's body may open, the first place */
	/* The text is kept only with a map, to find the tokens that name a function. */
	struct loaded_map loaded;
	char *text;
};

static bool ends_line(const struct js_source *source, size_t at)
{
	uint16_t unit = source->text[at];

	return unit == '\n' || unit == LINE_SEPARATOR || unit == PARAGRAPH_SEPARATOR ||
	       (unit == '\r' && (at + 1 == source->length || source->text[at + 1] != '\n'));
}

static void read_text(struct js_script *script, const struct js_source *source)
{
	char *text = script->text = g_malloc(source->length + 1);
	bool has_body = false;

	script->line_starts = g_array_set_size(ARRAY_NEW(uint64_t), 1);
	script->first_bodies = ARRAY_NEW(uint64_t);
	for (uint64_t at = 0; at < source->length; at++) {
		text[at] = source->text[at] < 0x80 ? (char)source->text[at] : NOT_ASCII;
		if (ends_line(source, at)) {
			g_array_append_vals(script->line_starts, &(uint64_t){ at + 1 }, 1);
			has_body = false;
		} else if (!has_body && may_open_function(text, at)) {
			g_array_append_val(script->first_bodies, at);
			has_body = true;
		}
	}
	text[source->length] = '\0';
}

struct js_script *js_script_new(const struct js_source *source, struct map_loader *loader,
				struct user_files *files)
{
	struct js_script *script = g_new0(struct js_script, 1);

	script->name = g_strdup(source->name);
	script->line_offset = source->line_offset;
	if (!source->text)
		return script;
	read_text(script, source);
	if (files && source->name)
		script->loaded =
			map_loader_load(loader, files, source->name, script->text, source->length);
	if (script->loaded.map) {
		script->text[script->loaded.code_length] = '\0';
		script->text = g_realloc(script->text, script->loaded.code_length + 1);
	} else {
		g_free(TAKE(script->text));
	}
	return script;
}

void js_script_free(struct js_script *script)
{
	if (!script)
		return;
	g_clear_pointer(&script->line_starts, g_array_unref);
	g_clear_pointer(&script->first_bodies, g_array_unref);
	source_map_free(script->loaded.map);
	g_free(script->text);
	g_free(script->name);
	g_free(script);
}

size_t js_script_bytes(const struct js_script *script)
{
	const struct loaded_map *loaded = &script->loaded;
	size_t bytes = script->name ? strlen(script->name) : 0;

	if (script->line_starts)
		bytes += (script->line_starts->len + script->first_bodies->len) * sizeof(uint64_t);
	if (loaded->map)
		bytes += loaded->code_length +
			 (loaded->is_inline ? source_map_bytes(loaded->map) : 0);
	return bytes;
}

static unsigned line_at(const struct js_script *script, size_t offset)
{
	return array_count_up_to(script->line_starts, offset) - 1;
}

static size_t line_start(const struct js_script *script, unsigned line)
{
	return g_array_index(script->line_starts, uint64_t, line);
}

/* Sets the last mapping at or before `offset`, and returns where it starts, or NO_TOKEN. */
static size_t find_mapping(const struct js_script *script, size_t offset,
			   struct source_mapping *mapping)
{
	unsigned line = line_at(script, offset);

	if (!source_map_find(script->loaded.map, line, offset - line_start(script, line), mapping))
		return NO_TOKEN;
	/* A map may give columns beyond the end of a line. */
	return MIN((uint64_t)line_start(script, mapping->generated_line) +
			   mapping->generated_column,
		   offset);
}

/* Some compilers map only whole lines. */
static bool maps_whole_line(const struct js_script *script, const struct source_mapping *mapping,
			    unsigned line)
{
	struct source_mapping last;

	return mapping->generated_line == line && !mapping->generated_column &&
	       source_map_find(script->loaded.map, line, UINT32_MAX, &last) &&
	       !last.generated_column;
}

/* Whether code that came from earlier on the same original line may hold a function. */
static bool follows_function(const struct js_script *script, size_t position,
			     const struct source_mapping *origin)
{
	struct source_mapping earlier;

	for (size_t end = position; end > 0;) {
		size_t start = find_mapping(script, end - 1, &earlier);

		if (start == NO_TOKEN || earlier.file != origin->file ||
		    earlier.line != origin->line)
			break;
		while (end > start) {
			if (may_open_function(script->text, --end))
				return true;
		}
	}
	return false;
}

static void restore_name(const struct js_script *script, const struct function_head *head,
			 char **parts, struct js_function *function)
{
	struct source_mapping mapping;

	for (size_t i = 0; parts[i]; i++) {
		size_t token = head->tokens[i];

		if (token != NO_TOKEN && find_mapping(script, token, &mapping) == token &&
		    mapping.name) {
			g_free(parts[i]);
			parts[i] = g_strdup(mapping.name);
		}
	}
	g_free(function->name);
	function->name = g_strjoinv(".", parts);
}

static void apply_map(const struct js_script *script, uint32_t position,
		      struct js_function *function)
{
	g_auto(GStrv) parts = g_strsplit(function->name, ".", MAX_NAME_PARTS);
	struct function_head head = function_head_read(script->text, position, parts);
	struct source_mapping origin;
	size_t start = find_mapping(script, position, &origin);

	/* A bundler's own helpers have no mapping, and must not take that of the code before. */
	if (start == NO_TOKEN || !origin.file ||
	    (start < head.start && !maps_whole_line(script, &origin, line_at(script, position))))
		return;
	function->file = origin.file;
	function->line = origin.line + 1;
	function->column = follows_function(script, position, &origin) ? origin.column + 1 : 0;
	restore_name(script, &head, parts, function);
}

struct js_function js_script_function(const struct js_script *script, const char *name,
				      uint32_t position)
{
	struct js_function function = { g_strdup(name), script->name, 0, 0 };

	if (!script->line_starts) {
		/* It still keeps functions of one name apart. */
		function.column = position + 1;
		return function;
	}
	unsigned line = line_at(script, position);
	size_t start = line_start(script, line);
	const uint64_t *body = array_floor(script->first_bodies, position);

	function.line = MAX((int64_t)line + 1 + script->line_offset, 0);
	/* The script's own code has no name either, and starts before all else. */
	if ((body && *body >= start) || (position && !line && !*name))
		function.column = position - start + 1;
	if (script->loaded.map && position && position < script->loaded.code_length)
		apply_map(script, position, &function);
	return function;
}
