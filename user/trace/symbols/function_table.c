#include "user/trace/symbols/function_table.h"

#include <inttypes.h>

#include "user/base/text.h"
#include "user/filter/js_call_name.h"

static const char *const fork_names[] = { "fork", "vfork", "daemon", "posix.fork", NULL };
static const char *const exec_names[] = { "execl",  "execlp", "execle",	 "execv",
					  "execve", "execvp", "execvpe", NULL };

static void function_free(void *pointer)
{
	struct resolved_function *function = pointer;

	for (size_t i = 0; i < G_N_ELEMENTS(function->value_layouts); i++)
		g_clear_pointer(&function->value_layouts[i], g_array_unref);
	g_free(function);
}

struct function_table *function_table_new(struct trace_files *files,
					  const struct trace_header *header,
					  const struct filter_options *filter,
					  struct selector *selector, const char *other_directory)
{
	struct function_table *table = g_new0(struct function_table, 1);

	table->files = files;
	table->header = header;
	table->filter = filter;
	table->selector = selector;
	table->other_directory =
		other_directory ? g_canonicalize_filename(other_directory, NULL) : NULL;
	table->may_change = files->growing || files->is_claimed;
	table->modules = g_ptr_array_new_with_free_func((GDestroyNotify)symbol_file_free);
	table->modules_by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	table->functions = g_ptr_array_new_with_free_func(function_free);
	table->unnamed = g_hash_table_new(g_int64_hash, g_int64_equal);
	table->spans = g_hash_table_new(g_str_hash, g_str_equal);
	table->namesakes = namesakes_new();
	table->strings = g_string_chunk_new(16 << 10);
	return table;
}

void function_table_free(struct function_table *table)
{
	if (!table)
		return;
	namesakes_free(table->namesakes);
	g_ptr_array_unref(table->modules);
	g_hash_table_unref(table->modules_by_identity);
	g_free(table->other_directory);
	g_ptr_array_unref(table->functions);
	g_hash_table_unref(table->unnamed);
	g_hash_table_unref(table->spans);
	g_string_chunk_free(table->strings);
	g_free(table);
}

struct symbol_file *function_table_module(struct function_table *table, const char *path,
					  const char *build_id)
{
	g_autofree char *identity = g_strconcat(path, "\n", build_id, NULL);
	struct symbol_file *file = g_hash_table_lookup(table->modules_by_identity, identity);

	if (!file) {
		file = symbol_file_new(table->files, table->other_directory, path, build_id);
		g_ptr_array_add(table->modules, file);
		g_hash_table_insert(table->modules_by_identity, TAKE(identity), file);
	}
	return file;
}

const char *function_table_keep(struct function_table *table, const char *raw)
{
	g_autofree char *text = text_printable(raw);

	return g_string_chunk_insert_const(table->strings, text);
}

static struct resolved_function *add_function(struct function_table *table, const char *name,
					      const char *module)
{
	struct resolved_function *function = g_new0(struct resolved_function, 1);

	function->public.index = table->functions->len;
	function->public.name = function->symbol = function_table_keep(table, name);
	function->public.name_length = strlen(function->public.name);
	function->public.module = function_table_keep(table, module);
	g_ptr_array_add(table->functions, function);
	return function;
}

static void apply_patterns(struct function_table *table, struct resolved_function *function,
			   const char *module)
{
	struct trace_function *public = &function->public;
	struct candidate candidate = { .symbol = function->symbol,
				       .module = module,
				       .is_import = public->kind == FUNCTION_LIBCALL };
	struct place place = { public->kind == FUNCTION_LIBCALL ? NULL : public->module,
			       function->offset, public->source_file, public->source_line };

	selector_match_at(table->selector, &candidate, NULL, &place, &public->rule);
	selector_match_location(table->selector, public->source_file, &public->rule);
	if (candidate.is_import && table->filter->no_libcall)
	public->rule.actions |= ACTION_HIDE;
}

static void apply_js_patterns(struct function_table *table, struct trace_function *function)
{
	struct js_call_name name = { function->name, function->source_file, function->source_line };
	g_autofree char *plain = js_call_name_plain(&name);

	function->plain_name = g_string_chunk_insert_const(table->strings, plain);
	js_call_name_match(&name, table->selector, &function->rule);
}

struct resolved_function *function_table_find(struct function_table *table,
					      struct symbol_file *file,
					      const struct trace_symbol *symbol)
{
	struct resolved_function *function = g_hash_table_lookup(file->functions, &symbol->offset);

	if (function)
		return function;
	g_autofree char *name = demangle(symbol->name, table->filter->demangle);
	const struct debug_entry *debug = symbol_file_debug_entry(file, symbol->offset);

	function = add_function(table, name, file->base_name);
	function->file = file;
	function->offset = symbol->offset;
	function->symbol = g_string_chunk_insert_const(table->strings, symbol->name);
	function->forks = g_strv_contains(fork_names, name);
	function->execs = g_strv_contains(exec_names, name);
	function->public.kind = symbol->type == 'P' ? FUNCTION_LIBCALL : FUNCTION_PLAIN;
	function->public.size = symbol->size;
	if (debug && debug->source_file) {
		function->public.source_file = function_table_keep(table, debug->source_file);
		function->public.source_line = debug->source_line;
	}
	if (symbol->library)
		function->library = function_table_keep(table, symbol->library);
	if (g_str_equal(file->path, JS_MODULE))
		apply_js_patterns(table, &function->public);
	else
		apply_patterns(table, function, file->path);
	namesakes_add(table->namesakes, function, symbol);
	g_hash_table_insert(file->functions, &function->offset, function);
	return function;
}

struct resolved_function *function_table_unnamed(struct function_table *table,
						 const struct symbol_file *file, uint64_t address)
{
	struct resolved_function *function = g_hash_table_lookup(table->unnamed, &address);

	if (function)
		return function;
	g_autofree char *name = g_strdup_printf("<%" PRIx64 ">", address);

	function = add_function(table, name, file ? file->base_name : "[unknown]");
	apply_patterns(table, function, file ? file->path : NULL);
	function->offset = address;
	g_hash_table_insert(table->unnamed, &function->offset, function);
	return function;
}

struct resolved_function *function_table_pseudo(struct function_table *table,
						enum function_kind kind)
{
	static const char *const names[] = {
		[FUNCTION_SCHEDULE] = "linux:schedule",
		[FUNCTION_PREEMPTED] = "linux:schedule (pre-empted)",
		[FUNCTION_WAIT] = "bputrace:wait",
	};

	if (!table->pseudo[kind]) {
		table->pseudo[kind] = add_function(table, names[kind], "[event]");
		table->pseudo[kind]->public.kind = kind;
	}
	return table->pseudo[kind];
}

struct resolved_function *function_table_span(struct function_table *table, const char *name,
					      const char *title)
{
	g_autofree char *label = title ? g_strconcat(name, " [", title, "]", NULL) : g_strdup(name);
	struct resolved_function *function = g_hash_table_lookup(table->spans, label);

	if (function)
		return function;
	function = add_function(table, name, "[event]");
	function->public.kind = FUNCTION_SPAN;
	function->public.label = g_string_chunk_insert(table->strings, label);
	function->public.place = title ? g_string_chunk_insert(table->strings, title) : NULL;
	selector_match_span(table->selector, name, title, &function->public.rule);
	g_hash_table_insert(table->spans, (void *)function->public.label, function);
	return function;
}
