#include "user/trace/write/symbol_files.h"

#include <inttypes.h>
#include <string.h>

#include "schema/trace_format.h"
#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/base/text.h"

/* Made-up bases for modules whose own range is taken. Linux maps nothing here unless asked to. */
#define SPARE_ADDRESSES UINT64_C(0x100000000000)
#define SPARE_STRIDE (UINT64_C(1) << 32)
/* Room for the suffix within NAME_MAX. */
#define MAX_FILE_STEM 200
/* An upper bound on the text around a name or a path in any of the files. */
#define LINE_BYTES 64
#define ENUM_KEYWORD "enum "
#define VALUE_FEATURES \
	(FEATURE_DEBUG_INFO | FEATURE_AUTO_ARGUMENTS | FEATURE_ARGUMENTS | FEATURE_RETURN_VALUES)

struct stored_symbol {
	struct writer_symbol given;
	const char *spec_lines; /* for the .dbg file, or NULL */
};

struct writer_module {
	char *path; /* its base name is unique in the trace */
	char *build_id;
	uint64_t size;
	GTree *symbols; /* offset -> struct stored_symbol */
	GStringChunk *strings;
	GHashTable *enums;   /* name -> body */
	GString *enum_lines; /* for the .dbg file */
	uint64_t features;
	bool changed;
};

struct placement {
	struct writer_module *module;
	uint64_t base;
};

struct session_map {
	char *file_name;
	GArray *placements;
	bool changed;
};

struct symbol_files {
	GPtrArray *modules;
	GHashTable *maps; /* a set */
};

char *trace_path(const char *path)
{
	return g_strdelimit(text_printable(path), " \"", '_');
}

static void module_free(void *pointer)
{
	struct writer_module *module = pointer;

	g_free(module->path);
	g_free(module->build_id);
	g_tree_unref(module->symbols);
	g_string_chunk_free(module->strings);
	g_hash_table_unref(module->enums);
	g_string_free(module->enum_lines, TRUE);
	g_free(module);
}

static void map_free(void *pointer)
{
	struct session_map *map = pointer;

	g_free(map->file_name);
	g_array_unref(map->placements);
	g_free(map);
}

struct symbol_files *symbol_files_new(void)
{
	struct symbol_files *files = g_new0(struct symbol_files, 1);

	files->modules = g_ptr_array_new_with_free_func(module_free);
	files->maps = table_new(map_free);
	return files;
}

void symbol_files_free(struct symbol_files *files)
{
	g_ptr_array_unref(files->modules);
	g_hash_table_unref(files->maps);
	g_free(files);
}

static bool name_is_taken(const struct symbol_files *files, const char *path)
{
	POINTERS_FOREACH (const struct writer_module, module, files->modules) {
		if (g_str_equal(path_base_name(module->path), path_base_name(path)))
			return true;
	}
	return false;
}

static int compare_offsets(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
	return COMPARE((uintptr_t)a, (uintptr_t)b);
}

struct writer_module *symbol_files_add_module(struct symbol_files *files, const char *path,
					      const char *build_id, uint64_t size)
{
	struct writer_module *module = g_new0(struct writer_module, 1);
	g_autofree char *stem = trace_path(path);

	if (strlen(path_base_name(stem)) > MAX_FILE_STEM)
		stem[path_base_name(stem) - stem + MAX_FILE_STEM] = '\0';
	module->path = g_strdup(stem);
	for (unsigned copy = 2; name_is_taken(files, module->path); copy++) {
		g_free(module->path);
		module->path = g_strdup_printf("%s~%u", stem, copy);
	}
	module->build_id = g_strdup(build_id);
	module->size = size;
	module->symbols = g_tree_new_full(compare_offsets, NULL, NULL, g_free);
	module->strings = g_string_chunk_new(4096);
	module->enums = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	module->enum_lines = g_string_new(NULL);
	g_ptr_array_add(files->modules, module);
	return module;
}

struct session_map *symbol_files_add_map(struct symbol_files *files, const char *session_id)
{
	struct session_map *map = g_new0(struct session_map, 1);

	map->file_name = g_strdup_printf("sid-%s.map", session_id);
	map->placements = ARRAY_NEW(struct placement);
	map->changed = true;
	g_hash_table_add(files->maps, map);
	return map;
}

void symbol_files_remove_map(struct symbol_files *files, struct session_map *map)
{
	g_hash_table_remove(files->maps, map);
}

/* A library loaded where another once was gets addresses of its own, so both keep their names. */
static uint64_t place_module(struct session_map *map, struct writer_module *module, uint64_t base)
{
	struct placement added = { module, base };
	bool taken = base == 0;

	ARRAY_FOREACH (const struct placement, placement, map->placements) {
		if (placement->module == module)
			return placement->base;
		taken |= base < placement->base + placement->module->size &&
			 placement->base < base + module->size;
	}
	if (taken)
		added.base = SPARE_ADDRESSES + map->placements->len * SPARE_STRIDE;
	g_array_append_val(map->placements, added);
	map->changed = true;
	return added.base;
}

static const char *keep(struct writer_module *module, const char *text)
{
	return text ? g_string_chunk_insert_const(module->strings, text) : NULL;
}

static const char *keep_printable(struct writer_module *module, const char *raw)
{
	g_autofree char *text = raw ? text_printable(raw) : NULL;

	return keep(module, text);
}

static size_t printable_size(const char *raw)
{
	g_autofree char *text = text_printable(raw ? raw : "");

	return strlen(text);
}

static bool has_specs(const struct writer_symbol *symbol)
{
	return symbol->argument_spec || symbol->return_spec;
}

/*
 * Returns the offset at which the symbol is or will be stored. A function that is reached in two
 * ways can have two sets of specs, and a reader would misparse a payload with the wrong one, so the
 * second gets the next address. So does a library call that leads to another library in another
 * process.
 */
static uint64_t stored_offset(const struct writer_module *module,
			      const struct writer_symbol *symbol)
{
	for (uint64_t offset = symbol->offset;; offset++) {
		const struct stored_symbol *stored = g_tree_lookup(module->symbols, KEY(offset));

		if (!stored || stored->given.is_pointee || symbol->is_pointee)
			return offset;
		if (stored->given.library != symbol->library)
			continue;
		if (!has_specs(symbol) ||
		    (g_strcmp0(stored->given.argument_spec, symbol->argument_spec) == 0 &&
		     g_strcmp0(stored->given.return_spec, symbol->return_spec) == 0))
			return offset;
	}
}

static bool needs_storing(const struct writer_module *module, const struct writer_symbol *symbol,
			  uint64_t offset)
{
	const struct stored_symbol *stored = g_tree_lookup(module->symbols, KEY(offset));

	return !stored || (stored->given.is_pointee && !symbol->is_pointee);
}

/* Returns an upper bound on the size of a symbol's lines in the .sym and .dbg files. */
static size_t new_symbol_bytes(const struct writer_symbol *symbol)
{
	size_t line = LINE_BYTES + printable_size(symbol->name);
	/* The specs count twice, which leaves room to rename enums, and add a line to info. */
	size_t specs = printable_size(symbol->argument_spec) + printable_size(symbol->return_spec) +
		       printable_size(symbol->enums);
	size_t library = symbol->library ? sizeof(SYMBOL_LIBRARY_TAG) +
						   strlen(path_base_name(symbol->library->path))
					 : 0;

	return library + line + (symbol->source_file || specs ? line : 0) +
	       printable_size(symbol->source_file) + (specs ? 2 * specs + LINE_BYTES : 0);
}

size_t session_map_symbol_bytes(const struct session_map *map, const struct writer_module *module,
				const struct writer_symbol *symbol)
{
	bool is_new = needs_storing(module, symbol, stored_offset(module, symbol));
	size_t bytes = is_new ? new_symbol_bytes(symbol) : 0;

	ARRAY_FOREACH (const struct placement, placement, map->placements) {
		if (placement->module == module)
			return bytes;
	}
	/* The map, the .sym and the .dbg each name the module, and the manifest those two. */
	return bytes +
	       2 * MANIFEST_LINE_BYTES(strlen(path_base_name(module->path)) + strlen(".sym")) +
	       3 * (LINE_BYTES + strlen(module->path) + printable_size(module->build_id));
}

/* Specs find an enum by name, so this returns a name that is unique in the module, for g_free(). */
static char *add_enum(struct writer_module *module, const char *name, const char *body)
{
	char *unique = g_strdup(name);
	const char *known;

	for (unsigned copy = 2;
	     (known = g_hash_table_lookup(module->enums, unique)) && !g_str_equal(known, body);
	     copy++) {
		g_free(unique);
		unique = g_strdup_printf("%s__%u", name, copy);
	}
	if (!known) {
		g_hash_table_insert(module->enums, g_strdup(unique), g_strdup(body));
		g_string_append_printf(module->enum_lines, "E: " ENUM_KEYWORD "%s %s\n", unique,
				       body);
	}
	return unique;
}

static void rename_uses(GString *specs, const char *name, const char *unique)
{
	for (const char *end = ",\n"; *end; end++) {
		g_autofree char *use = g_strdup_printf(":%s%c", name, *end);
		g_autofree char *renamed = g_strdup_printf(":%s%c", unique, *end);

		g_string_replace(specs, use, renamed, 0);
	}
}

/* Takes lines of "enum NAME {...}". One whose name is taken gets another, in `specs` too. */
static void add_enums(struct writer_module *module, const char *definitions, GString *specs)
{
	g_auto(GStrv) lines = g_strsplit(definitions, "\n", -1);

	for (char **line = lines; *line; line++) {
		const char *body = strchr(*line, '{');

		if (!body || !g_str_has_prefix(*line, ENUM_KEYWORD))
			continue;
		const char *start = *line + strlen(ENUM_KEYWORD);
		g_autofree char *name = g_strchomp(g_strndup(start, body - start));
		g_autofree char *unique = add_enum(module, name, body);

		rename_uses(specs, name, unique);
	}
}

static const char *keep_spec_lines(struct writer_module *module, const struct writer_symbol *symbol)
{
	g_autoptr(GString) lines = g_string_new(NULL);

	if (symbol->argument_spec)
		g_string_append_printf(lines, "A: @%s\n", symbol->argument_spec);
	if (symbol->return_spec)
		g_string_append_printf(lines, "R: @%s\n", symbol->return_spec);
	if (symbol->enums)
		add_enums(module, symbol->enums, lines);
	return keep(module, lines->str);
}

static void store_symbol(struct writer_module *module, const struct writer_symbol *symbol,
			 uint64_t offset)
{
	struct stored_symbol *stored = g_new0(struct stored_symbol, 1);

	stored->given = (struct writer_symbol){
		.name = keep_printable(module, symbol->name),
		.offset = offset,
		.size = symbol->size - MIN(symbol->size, offset - symbol->offset),
		.type = symbol->type,
		.library = symbol->library,
		.source_file = keep_printable(module, symbol->source_file),
		.source_line = symbol->source_line,
		.argument_spec = keep(module, symbol->argument_spec),
		.return_spec = keep(module, symbol->return_spec),
		.is_pointee = symbol->is_pointee,
	};
	if (symbol->source_file)
		module->features |= FEATURE_DEBUG_INFO;
	if (has_specs(symbol)) {
		stored->spec_lines = keep_spec_lines(module, symbol);
		module->features |= VALUE_FEATURES;
	}
	g_tree_insert(module->symbols, KEY(offset), stored);
	module->changed = true;
}

uint64_t session_map_add_symbol(struct session_map *map, struct writer_module *module,
				uint64_t base, const struct writer_symbol *symbol)
{
	uint64_t offset = stored_offset(module, symbol);

	if (needs_storing(module, symbol, offset))
		store_symbol(module, symbol, offset);
	return place_module(map, module, base) + offset;
}

uint64_t symbol_files_features(const struct symbol_files *files)
{
	uint64_t features = 0;

	POINTERS_FOREACH (const struct writer_module, module, files->modules)
		features |= module->features;
	return features;
}

size_t symbol_files_count_unwritten(const struct symbol_files *files)
{
	size_t count = 0;

	POINTERS_FOREACH (const struct writer_module, module, files->modules)
		count += module->changed ? g_tree_nnodes(module->symbols) : 0;
	return count;
}

void symbol_files_mark_unwritten(struct symbol_files *files)
{
	POINTERS_FOREACH (struct writer_module, module, files->modules)
		module->changed = g_tree_nnodes(module->symbols) > 0;
	VALUES_FOREACH (struct session_map, map, files->maps)
		map->changed = true;
}

static void add_debug_lines(GString *text, const struct stored_symbol *stored)
{
	const struct writer_symbol *symbol = &stored->given;

	if (symbol->source_file || stored->spec_lines)
		g_string_append_printf(text, "F: %" PRIx64 " %s\n", symbol->offset, symbol->name);
	if (symbol->source_file)
		g_string_append_printf(text, "L: %u %s\n", symbol->source_line,
				       symbol->source_file);
	if (stored->spec_lines)
		g_string_append(text, stored->spec_lines);
}

/* The whole file is written again and again, and printf() would take most of that time. */
static void add_symbol_line(GString *text, uint64_t offset, char type, const char *name)
{
	char start[] = "0123456789abcdef T ";

	for (int i = 15; i >= 0; i--, offset >>= 4)
		start[i] = "0123456789abcdef"[offset & 0xf];
	start[17] = type;
	g_string_append_c(
		g_string_append(g_string_append_len(text, start, sizeof(start) - 1), name), '\n');
}

static struct error *write_module(const struct writer_module *module,
				  struct trace_directory *directory)
{
	g_autofree char *sym_name = g_strconcat(path_base_name(module->path), ".sym", NULL);
	g_autofree char *dbg_name = g_strconcat(path_base_name(module->path), ".dbg", NULL);
	g_autoptr(GString) dbg = g_string_new(NULL);
	g_autoptr(GString) sym = g_string_new(NULL);

	g_string_printf(dbg, "# path name: %s\n", module->path);
	if (module->build_id)
		g_string_append_printf(dbg, "# build-id: %s\n", module->build_id);
	g_string_printf(sym, "# symbols: %d\n%s", g_tree_nnodes(module->symbols), dbg->str);
	g_string_append(dbg, module->enum_lines->str);
	for (GTreeNode *node = g_tree_node_first(module->symbols), *next; node; node = next) {
		const struct stored_symbol *stored = g_tree_node_value(node);
		const struct writer_symbol *symbol = &stored->given;
		uint64_t end = symbol->offset + MAX(symbol->size, 1);

		next = g_tree_node_next(node);
		if (symbol->library)
			g_string_append_printf(sym, SYMBOL_LIBRARY_TAG "%s\n",
					       path_base_name(symbol->library->path));
		add_symbol_line(sym, symbol->offset, symbol->type, symbol->name);
		/* A symbol runs to the next line, so this gives it its size. */
		if (!next || end < (uintptr_t)g_tree_node_key(next))
			add_symbol_line(sym, end, '?', "__sym_end");
		add_debug_lines(dbg, stored);
	}
	if (module->features)
		TRY(trace_directory_replace(directory, dbg_name, dbg));
	return trace_directory_replace(directory, sym_name, sym);
}

static struct error *write_map(const struct session_map *map, struct trace_directory *directory)
{
	g_autoptr(GString) text = g_string_new(NULL);

	ARRAY_FOREACH (const struct placement, placement, map->placements) {
		const struct writer_module *module = placement->module;

		g_string_append_printf(text, "%" PRIx64 "-%" PRIx64 " r-xp 00000000 00:00 0 %s",
				       placement->base, placement->base + module->size,
				       module->path);
		if (module->build_id)
			g_string_append_printf(text, " build-id:%s", module->build_id);
		g_string_append_c(text, '\n');
	}
	/* uftrace takes addresses above the stack for the kernel's. */
	g_string_append(text, "7ffffffde000-7ffffffff000 rw-p 00000000 00:00 0 [stack]\n");
	return trace_directory_replace(directory, map->file_name, text);
}

struct error *symbol_files_flush(struct symbol_files *files, struct trace_directory *directory)
{
	POINTERS_FOREACH (struct writer_module, module, files->modules) {
		if (module->changed)
			TRY(write_module(module, directory));
		module->changed = false;
	}
	VALUES_FOREACH (struct session_map, map, files->maps) {
		if (map->changed)
			TRY(write_map(map, directory));
		map->changed = false;
	}
	return NULL;
}
