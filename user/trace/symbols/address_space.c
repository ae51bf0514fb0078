#include "user/trace/symbols/address_space.h"

#include <inttypes.h>
#include <stdio.h>

#include "schema/trace_format.h"

#define INITIAL_SLOTS 8
#define BUILD_ID_TAG " build-id:"

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t base; /* its symbols' offsets are added to this */
	struct symbol_file *file;
};

struct address_space {
	struct function_table *functions;
	char *map_name;
	const char *exe_name;
	uint64_t map_size;
	GArray *mappings; /* NULL until loaded */
	GPtrArray *views; /* by time */
};

static void view_free(void *pointer)
{
	struct address_view *view = pointer;

	g_free(view->slots);
	g_free(view);
}

static struct address_view *view_new(struct address_space *space, uint64_t time)
{
	struct address_view *view = g_new0(struct address_view, 1);

	view->slots = g_new0(struct address_slot, INITIAL_SLOTS);
	view->mask = INITIAL_SLOTS - 1;
	view->space = space;
	view->start_time = time;
	return view;
}

struct address_space *address_space_new(struct function_table *functions, const char *session_id,
					const char *exe_name)
{
	struct address_space *space = g_new0(struct address_space, 1);

	space->functions = functions;
	space->map_name = g_strdup_printf("sid-%s.map", session_id);
	space->exe_name = exe_name;
	space->views = g_ptr_array_new_with_free_func(view_free);
	g_ptr_array_add(space->views, view_new(space, 0));
	return space;
}

void address_space_free(struct address_space *space)
{
	g_clear_pointer(&space->mappings, g_array_unref);
	g_ptr_array_unref(space->views);
	g_free(space->map_name);
	g_free(space);
}

/* The index of the last view that starts no later than `time`. */
static unsigned view_index(const struct address_space *space, uint64_t time)
{
	unsigned index = space->views->len - 1;

	while (((struct address_view *)space->views->pdata[index])->start_time > time)
		index--;
	return index;
}

void address_space_add_library(struct address_space *space, uint64_t time, uint64_t base,
			       const char *path)
{
	struct address_view *view = view_new(space, time);

	view->library = function_table_module(space->functions, path, NULL);
	view->library_base = base;
	g_ptr_array_insert(space->views, view_index(space, time) + 1, view);
}

struct address_view *address_space_view(struct address_space *space, uint64_t time, uint64_t *until)
{
	unsigned index = view_index(space, time);

	if (index + 1 < space->views->len)
		*until = MIN(*until,
			     ((struct address_view *)space->views->pdata[index + 1])->start_time);
	return space->views->pdata[index];
}

static bool add_mapping(struct address_space *space, char *line)
{
	struct mapping mapping;
	int path_start = 0;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %*s %*s %*s %n", &mapping.start, &mapping.end,
		   &path_start) != 2 ||
	    !path_start)
		return false;
	char *path = line + path_start;
	char *tag = g_strrstr(path, BUILD_ID_TAG);

	if (tag)
		*tag = '\0';
	if (!*path || g_str_has_prefix(path, "[stack"))
		return true;
	mapping.file = function_table_module(space->functions, path,
					     tag ? tag + strlen(BUILD_ID_TAG) : NULL);
	mapping.base = mapping.start;
	if (!(space->functions->header->features & FEATURE_RELATIVE_SYMBOLS) &&
	    g_str_equal(path, space->exe_name))
		mapping.base = 0;
	if (space->mappings->len &&
	    ARRAY_LAST(struct mapping, space->mappings)->file == mapping.file)
		ARRAY_LAST(struct mapping, space->mappings)->end = mapping.end;
	else
		g_array_append_val(space->mappings, mapping);
	return true;
}

static void load_mappings(struct address_space *space)
{
	struct trace_files *files = space->functions->files;

	if (space->mappings && (!space->functions->may_change ||
				trace_files_size(files, space->map_name) == space->map_size))
		return;
	g_autoptr(GString) text = trace_files_read(files, space->map_name, 0);
	struct lines lines = lines_of(files, space->map_name, text);

	if (!text)
		trace_files_warn_missing(files, space->map_name);
	g_clear_pointer(&space->mappings, g_array_unref);
	space->mappings = ARRAY_NEW(struct mapping);
	space->map_size = text ? text->len : 0;
	for (char *line; (line = lines_next(&lines));) {
		if (!add_mapping(space, line))
			trace_files_corrupt(files, space->map_name, "'%.60s' is not a mapping",
					    line);
	}
}

struct symbol_file *address_space_load(struct address_space *space)
{
	load_mappings(space);
	ARRAY_FOREACH (const struct mapping, mapping, space->mappings) {
		if (g_str_equal(mapping->file->path, space->exe_name))
			return mapping->file;
	}
	return function_table_module(space->functions, space->exe_name, NULL);
}

GPtrArray *address_space_modules(struct address_space *space)
{
	GPtrArray *modules = g_ptr_array_new();

	load_mappings(space);
	ARRAY_FOREACH (const struct mapping, mapping, space->mappings)
		g_ptr_array_add(modules, mapping->file);
	return modules;
}

static const struct mapping *find_mapping(struct address_space *space, uint64_t address)
{
	load_mappings(space);
	ARRAY_FOREACH (const struct mapping, mapping, space->mappings) {
		if (mapping->start <= address && address < mapping->end)
			return mapping;
	}
	return NULL;
}

struct found_symbol {
	struct symbol_file *file;
	const struct trace_symbol *symbol; /* NULL if none covers the address */
	uint64_t offset;		   /* of the address in the file */
};

static struct found_symbol find_in(const struct address_space *space, struct symbol_file *file,
				   uint64_t offset)
{
	if (space->functions->may_change)
		symbol_file_refresh(file);
	return (struct found_symbol){ file, symbol_file_find(file, offset), offset };
}

static struct found_symbol find_symbol(struct address_view *view, uint64_t address)
{
	struct address_space *space = view->space;
	const struct mapping *mapping = find_mapping(space, address);
	struct found_symbol found = { 0 };

	if (mapping)
		found = find_in(space, mapping->file, address - mapping->base);
	for (unsigned i = view_index(space, view->start_time); !found.symbol && i > 0; i--) {
		const struct address_view *earlier = space->views->pdata[i];

		if (address >= earlier->library_base)
			found = find_in(space, earlier->library, address - earlier->library_base);
	}
	return found;
}

char *address_view_name(struct address_view *view, uint64_t address, uint64_t *offset)
{
	struct found_symbol found = find_symbol(view, address);

	if (!found.symbol)
		return NULL;
	*offset = found.symbol->type == SYMBOL_TYPE_DATA ? found.offset - found.symbol->offset : 0;
	return demangle(found.symbol->name, view->space->functions->filter->demangle);
}

static void grow(struct address_view *view)
{
	g_autofree struct address_slot *old = view->slots;
	size_t old_count = view->mask + 1;

	view->slots = g_new0(struct address_slot, old_count * 2);
	view->mask = old_count * 2 - 1;
	for (size_t i = 0; i < old_count; i++) {
		if (old[i].function)
			*address_view_slot(view, old[i].address) = old[i];
	}
}

struct resolved_function *address_view_add(struct address_view *view, uint64_t address)
{
	struct found_symbol found = find_symbol(view, address);
	struct resolved_function *function =
		found.symbol ? function_table_find(view->space->functions, found.file, found.symbol)
			     : NULL;

	if (!function) {
		const struct mapping *mapping = find_mapping(view->space, address);

		function = function_table_unnamed(view->space->functions,
						  mapping ? mapping->file : NULL, address);
	}
	/* The table is kept sparse, because each collision costs a mispredicted branch. */
	if (++view->used * 4 > view->mask)
		grow(view);
	*address_view_slot(view, address) = (struct address_slot){ address, function };
	return function;
}
