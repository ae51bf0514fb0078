#include "user/export/page/page_functions.h"

#include <string.h>

#include "schema/trace_format.h"
#include "user/base/containers.h"
#include "user/view/estimates/own_frames.h"

struct listed_function {
	const struct trace_function *function;
	enum code_origin origin;
	bool is_sampled;
};

struct page_functions {
	GArray *list;	     /* struct listed_function */
	GHashTable *indexes; /* by identity: index + 1 */
};

struct page_functions *page_functions_new(void)
{
	struct page_functions *functions = g_new(struct page_functions, 1);

	*functions = (struct page_functions){ ARRAY_NEW(struct listed_function), table_new(NULL) };
	return functions;
}

void page_functions_free(struct page_functions *functions)
{
	if (!functions)
		return;
	g_array_unref(functions->list);
	g_hash_table_unref(functions->indexes);
	g_free(functions);
}

static unsigned find(const struct page_writer *page, const struct trace_function *function)
{
	return GPOINTER_TO_UINT(
		g_hash_table_lookup(page->functions->indexes, function_identity(function)));
}

static unsigned add(struct page_writer *page, struct listed_function listed)
{
	struct page_functions *functions = page->functions;

	g_array_append_val(functions->list, listed);
	g_hash_table_insert(functions->indexes, (void *)function_identity(listed.function),
			    KEY(functions->list->len));
	return functions->list->len;
}

static enum code_origin origin_of(const struct trace_function *function)
{
	if (function->kind == FUNCTION_SAMPLED)
		return sampled_function_of(function)->origin;
	if (function->kind == FUNCTION_LIBCALL)
		return ORIGIN_SYSTEM;
	if (function_is_traced_js(function) && strlen(function->plain_name) < function->name_length)
		return code_origin_of(function->module,
				      function->name + strlen(function->plain_name) + 1);
	return code_origin_of(function->module, function->source_file);
}

unsigned page_function_index(struct page_writer *page, const struct trace_function *function)
{
	return (find(page, function)
			?: add(page,
			       (struct listed_function){ function, origin_of(function),
							 function->kind == FUNCTION_SAMPLED })) -
	       1;
}

unsigned page_frame_index(struct page_writer *page, const struct sample_frame *frame)
{
	struct listed_function listed = {
		&frame->function,
		*frame->object || frame->function.source_file ? frame->origin : ORIGIN_SYSTEM, true
	};

	return (find(page, &frame->function) ?: add(page, listed)) - 1;
}

static bool is_runtime(const struct trace_function *function, const char *module)
{
	static const char *const modules[] = { "[js]",	   "[python]",	  "[jit]",	 "node",
					       "nodejs",   "electron",	  "libnode.so*", "python",
					       "python3*", "libpython3*", "*.cpython-3*" };

	for (size_t i = 0; i < G_N_ELEMENTS(modules); i++) {
		if (g_pattern_match_simple(modules[i], module))
			return true;
	}
	/* Go links its runtime into the program. */
	return g_str_has_prefix(function->name, "runtime.");
}

static const char *category_of(const struct listed_function *listed, const char *module)
{
	static const char *const of_kinds[FUNCTION_SAMPLED + 1] = {
		[FUNCTION_SCHEDULE] = "blocked",
		[FUNCTION_PREEMPTED] = "runnable",
		[FUNCTION_WAIT] = "wait",
		[FUNCTION_SPAN] = "span",
	};
	static const char *const of_scripts[] = {
		[ORIGIN_SCRIPT] = "own",
		[ORIGIN_PACKAGE] = "library",
		[ORIGIN_RUNTIME_SCRIPT] = "runtime",
	};
	const struct trace_function *function = listed->function;

	if (of_kinds[function->kind])
		return of_kinds[function->kind];
	if (listed->origin < ORIGIN_NATIVE)
		return of_scripts[listed->origin];
	if (g_str_equal(module, KERNEL_MODULE))
		return "kernel";
	if (is_runtime(function, module))
		return "runtime";
	if (!*module)
		return "unknown";
	/* A traced function has no path to tell whose library it is in, so all of them are alike.
	 */
	return listed->origin == ORIGIN_SYSTEM || strstr(module, ".so") ? "library" : "own";
}

void page_write_functions(struct page_writer *page)
{
	page_begin_list(page, "functions");
	ARRAY_FOREACH (const struct listed_function, listed, page->functions->list) {
		const struct trace_function *function = listed->function;
		const char *library = function->kind == FUNCTION_LIBCALL
					      ? reader_library_of(page->job->reader, function)
					      : NULL;
		const char *module = library ?: function->module ?: "";

		page_begin_item(page);
		output_printf(page->output, "{\"category\":\"%s\"%s%s", category_of(listed, module),
			      listed->origin < ORIGIN_NATIVE ? ",\"isScript\":true" : "",
			      listed->is_sampled ? ",\"isSampled\":true" : "");
		page_text(page, "name", function_label(function));
		page_text(page, "module", module);
		output_char(page->output, '}');
	}
	page_end_list(page);
}
