#include "user/view/stalls/functions.h"

#include "user/base/containers.h"
#include "user/base/files.h"
#include "user/base/text.h"
#include "user/trace/common/frame_name.h"

#define STAND_IN(text)                                    \
	{                                                 \
		text, NULL, text, .origin = ORIGIN_SYSTEM \
	}
#define V8_INTERNAL "_ZN2v88internal"

const struct sampled_function function_of_collections = STAND_IN("v8:gc");
const struct sampled_function function_of_cpu_waits = STAND_IN("linux:schedule (pre-empted)");
const struct sampled_function function_of_sleeps = STAND_IN("linux:schedule");
const struct sampled_function function_not_sampled = STAND_IN("[not sampled]");

struct sampled_functions {
	enum demangle_mode demangle;
	GHashTable *by_name;  /* by struct sample_frame_name */
	GHashTable *by_label; /* owns them; overloads are one function */
};

static unsigned hash_name(const void *key)
{
	const struct sample_frame_name *name = key;

	return ((uintptr_t)name->symbol + (uintptr_t)name->script + name->line + name->column) *
		       HASH_MULTIPLIER >>
	       32;
}

static gboolean names_equal(const void *first, const void *second)
{
	const struct sample_frame_name *a = first, *b = second;

	return a->symbol == b->symbol && a->object == b->object && a->script == b->script &&
	       a->line == b->line && a->column == b->column && a->flags == b->flags;
}

static void free_function(void *pointer)
{
	struct sampled_function *function = pointer;

	g_free(function->name);
	g_free(function->place);
	g_free(function->label);
	g_free(function);
}

struct sampled_functions *sampled_functions_new(enum demangle_mode demangle)
{
	struct sampled_functions *functions = g_new(struct sampled_functions, 1);

	*functions = (struct sampled_functions){
		demangle,
		g_hash_table_new_full(hash_name, names_equal, g_free, NULL),
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_function),
	};
	return functions;
}

void sampled_functions_free(struct sampled_functions *functions)
{
	g_hash_table_unref(functions->by_name);
	g_hash_table_unref(functions->by_label);
	g_free(functions);
}

static bool is_collection(const char *symbol)
{
	return g_str_has_prefix(symbol, V8_INTERNAL "4Heap14CollectGarbage") ||
	       g_str_has_prefix(symbol, V8_INTERNAL "4Heap24PerformGarbageCollection") ||
	       g_str_has_prefix(symbol, V8_INTERNAL "18IncrementalMarking");
}

static bool is_in_kernel(const struct sample_frame_name *name)
{
	return !g_strcmp0(name->object, KERNEL_MODULE);
}

/* With another loop than asyncio's own, such as uvloop, only the runner is in Python. */
static bool runs_loop(const char *symbol, const char *script)
{
	return script && strstr(script, "/asyncio/") &&
	       (g_str_equal(symbol, "BaseEventLoop.run_forever") ||
		g_str_equal(symbol, "Runner.run"));
}

static char *file_of(const struct sample_frame_name *name)
{
	if (is_in_kernel(name) && g_strcmp0(name->symbol, KERNEL_MODULE))
		return g_strdup("kernel");
	return name->object && *name->object != '[' ? g_strdup(path_base_name(name->object)) : NULL;
}

static char *label_of(const struct sample_frame_name *name, const char *file,
		      enum demangle_mode mode)
{
	g_autofree char *whole = frame_name_whole(name, mode);

	/* A function without a symbol is named after its file. */
	if (name->script || !file || (g_str_has_prefix(whole, file) && whole[strlen(file)] == '+'))
		return TAKE(whole);
	return g_strconcat(whole, " (", file, ")", NULL);
}

static struct sampled_function *new_function(const struct sample_frame_name *name,
					     enum demangle_mode mode)
{
	g_autofree char *plain = frame_name_plain(name, mode);
	g_autofree char *place = frame_name_source(name) ?: file_of(name);
	g_autofree char *label = label_of(name, place, mode);
	struct sampled_function *function = g_new(struct sampled_function, 1);

	*function = (struct sampled_function){ .name = text_printable(plain),
					       .place = place ? text_printable(place) : NULL,
					       .label = text_printable(label),
					       .origin = code_origin_of(name->object, name->script),
					       .is_kernel = is_in_kernel(name),
					       .is_collection = is_collection(name->symbol ?: ""),
					       .runs_loop = runs_loop(name->symbol ?: "",
								      name->script) };
	return function;
}

const struct sampled_function *sampled_functions_find(struct sampled_functions *functions,
						      const struct sample_frame_name *name)
{
	struct sampled_function *function = g_hash_table_lookup(functions->by_name, name);

	if (function)
		return function;
	struct sampled_function *made = new_function(name, functions->demangle);

	function = g_hash_table_lookup(functions->by_label, made->label);
	if (function)
		free_function(made);
	else
		g_hash_table_insert(functions->by_label, made->label, function = made);
	g_hash_table_insert(functions->by_name, g_memdup2(name, sizeof(*name)), function);
	return function;
}
