#include "user/trace/symbols/symbol_file.h"

#include <stdlib.h>

#include "schema/trace_format.h"
#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/binary/sym_line.h"

#define END_MARKER '?'
#define SUFFIX_DIGITS 4

struct symbol_file *symbol_file_new(struct trace_files *files, const char *other_directory,
				    const char *path, const char *build_id)
{
	struct symbol_file *file = g_new0(struct symbol_file, 1);

	file->files = files;
	file->other_directory = other_directory;
	file->path = g_strdup(path);
	file->build_id = g_strdup(build_id);
	file->functions = g_hash_table_new(g_int64_hash, g_int64_equal);
	file->base_name = path_base_name(file->path);
	return file;
}

static void unload(struct symbol_file *file)
{
	if (file->symbol_text)
		g_string_free(TAKE(file->symbol_text), TRUE);
	if (file->debug_text)
		g_string_free(TAKE(file->debug_text), TRUE);
	g_clear_pointer(&file->stem, g_free);
	g_clear_pointer(&file->symbols, g_array_unref);
	g_clear_pointer(&file->debug_entries, g_hash_table_unref);
	g_clear_pointer(&file->enum_definitions, g_ptr_array_unref);
}

void symbol_file_free(struct symbol_file *file)
{
	unload(file);
	g_hash_table_unref(file->functions);
	g_free(file->path);
	g_free(file->build_id);
	g_free(file);
}

static bool has_changed(const struct symbol_file *file, const char *suffix, const GString *text)
{
	g_autofree char *name = g_strconcat(file->stem, suffix, NULL);

	return trace_files_size(file->files, name) != (text ? text->len : 0);
}

/* A function that was only pointed to gets its specs at its first call, and its line may stay. */
void symbol_file_refresh(struct symbol_file *file)
{
	if (file->stem && (has_changed(file, ".sym", file->symbol_text) ||
			   (file->debug_entries && has_changed(file, ".dbg", file->debug_text))))
		unload(file);
}

/* Reads STEM.sym and takes ownership of `stem`. Keeps what was read before if that is missing. */
static bool try_stem(struct symbol_file *file, char *stem)
{
	g_autofree char *name = g_strconcat(stem, ".sym", NULL);
	GString *text = trace_files_read(file->files, name, 0);

	if (!text && file->stem) {
		g_free(stem);
		return false;
	}
	unload(file);
	file->stem = stem;
	file->symbol_text = text;
	return text;
}

/* uftrace adds a suffix to the file's name when two modules share a base name. */
static char *suffixed_stem(const struct symbol_file *file)
{
	uint16_t sum = 0;

	if (file->build_id)
		return g_strdup_printf("%s-%.*s", file->base_name, SUFFIX_DIGITS, file->build_id);
	for (const char *byte = file->path; *byte; byte++)
		sum += *byte;
	return g_strdup_printf("%s-%0*x", file->base_name, SUFFIX_DIGITS, sum);
}

static void read_symbol_text(struct symbol_file *file)
{
	if (file->other_directory &&
	    try_stem(file, g_build_filename(file->other_directory, file->base_name, NULL)))
		return;
	g_clear_pointer(&file->stem, g_free);
	if (try_stem(file, g_strdup(file->base_name)))
		try_stem(file, suffixed_stem(file));
}

/* A symbol without a size ends at the next line's offset. Of aliases, the first is kept. */
static void derive_sizes(GArray *symbols)
{
	struct trace_symbol *all = (struct trace_symbol *)symbols->data;
	unsigned kept = 0;

	for (unsigned i = 0; i < symbols->len; i++) {
		struct trace_symbol *last = kept ? &all[kept - 1] : NULL;

		if (last && last->offset == all[i].offset)
			continue;
		if (last && !last->size)
			last->size = all[i].offset - last->offset;
		if (all[i].type != END_MARKER)
			all[kept++] = all[i];
	}
	g_array_set_size(symbols, kept);
}

const GArray *symbol_file_symbols(struct symbol_file *file)
{
	if (file->symbols)
		return file->symbols;
	read_symbol_text(file);
	g_autofree char *name = g_strconcat(file->stem, ".sym", NULL);
	struct lines lines = lines_of(file->files, name, file->symbol_text);

	file->symbols = ARRAY_NEW(struct trace_symbol);
	for (char *line, *library = NULL; (line = lines_next(&lines));) {
		if (g_str_has_prefix(line, SYMBOL_LIBRARY_TAG))
			library = line + strlen(SYMBOL_LIBRARY_TAG);
		if (*line == '#')
			continue;
		struct sym_line parsed;

		if (!sym_line_parse(line, &parsed)) {
			trace_files_corrupt(file->files, name, "'%.60s' is not a symbol", line);
			break;
		}
		struct trace_symbol symbol = { parsed.offset, parsed.size, parsed.name,
					       TAKE(library), parsed.type };

		g_array_append_val(file->symbols, symbol);
	}
	g_array_sort(file->symbols, compare_leading_key);
	derive_sizes(file->symbols);
	return file->symbols;
}

const struct trace_symbol *symbol_file_find(struct symbol_file *file, uint64_t offset)
{
	symbol_file_symbols(file);
	const struct trace_symbol *symbol = array_floor(file->symbols, offset);

	return symbol && offset - symbol->offset < MAX(symbol->size, 1) ? symbol : NULL;
}

static void load_debug_entries(struct symbol_file *file)
{
	symbol_file_symbols(file);
	if (file->debug_entries)
		return;
	g_autofree char *name = g_strconcat(file->stem, ".dbg", NULL);
	struct debug_entry *entry = NULL;

	file->debug_text = trace_files_read(file->files, name, 0);
	file->debug_entries = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	file->enum_definitions = g_ptr_array_new();
	struct lines lines = lines_of(file->files, name, file->debug_text);

	for (char *line; (line = lines_next(&lines));) {
		if (line[1] != ':' || line[2] != ' ')
			continue;
		char *value = line + 3;

		if (*line == 'F') {
			entry = g_new0(struct debug_entry, 1);
			entry->offset = strtoull(value, NULL, 16);
			g_hash_table_replace(file->debug_entries, &entry->offset, entry);
		} else if (*line == 'E') {
			g_ptr_array_add(file->enum_definitions, value);
		} else if (*line == 'L' && entry) {
			entry->source_line = strtoul(value, &value, 10);
			entry->source_file = g_strchug(value);
		} else if (*line == 'A' && entry) {
			entry->argument_spec = value;
		} else if (*line == 'R' && entry) {
			entry->return_spec = value;
		}
	}
}

const struct debug_entry *symbol_file_debug_entry(struct symbol_file *file, uint64_t offset)
{
	load_debug_entries(file);
	return g_hash_table_lookup(file->debug_entries, &offset);
}

const GPtrArray *symbol_file_enums(struct symbol_file *file)
{
	load_debug_entries(file);
	return file->enum_definitions;
}
