#include "user/trace/symbols/namesakes.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/trace/symbols/labels.h"

struct namesakes {
	struct labels *labels;
	/* Each of these maps a text to the identity of the first function that had it. */
	GHashTable *by_name;	   /* name and module */
	GHashTable *by_symbol;	   /* symbol and module */
	GHashTable *by_origin;	   /* symbol, module and where it is defined */
	GHashTable *exported;	   /* name alone, for the possible targets of library calls */
	GHashTable *unbound_calls; /* the set of library calls whose library is not known */
};

static GHashTable *text_table_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

struct namesakes *namesakes_new(void)
{
	struct namesakes *namesakes = g_new(struct namesakes, 1);

	*namesakes = (struct namesakes){ .labels = labels_new(),
					 .by_name = text_table_new(),
					 .by_symbol = text_table_new(),
					 .by_origin = text_table_new(),
					 .exported = text_table_new(),
					 .unbound_calls = table_new(NULL) };
	return namesakes;
}

void namesakes_free(struct namesakes *namesakes)
{
	labels_free(namesakes->labels);
	g_hash_table_unref(namesakes->by_name);
	g_hash_table_unref(namesakes->by_symbol);
	g_hash_table_unref(namesakes->by_origin);
	g_hash_table_unref(namesakes->exported);
	g_hash_table_unref(namesakes->unbound_calls);
	g_free(namesakes);
}

static void keep_first(GHashTable *table, const char *key, const struct trace_function *identity)
{
	if (!g_hash_table_contains(table, key))
		g_hash_table_insert(table, g_strdup(key), (void *)identity);
}

/* The writer stores a function again at the next address if it has a second set of specs. */
static uint64_t first_offset(struct symbol_file *file, const struct trace_symbol *symbol)
{
	for (const struct trace_symbol *before;
	     symbol->offset && (before = symbol_file_find(file, symbol->offset - 1)) &&
	     before->offset == symbol->offset - 1 && g_str_equal(before->name, symbol->name);)
		symbol = before;
	return symbol->offset;
}

/* Whether the mangled name has internal linkage, so it overloads nothing in another file. */
static bool is_file_static(const char *symbol)
{
	return g_str_has_prefix(symbol, "_ZL") || g_str_has_prefix(symbol, "_ZN12_GLOBAL__N_");
}

/* One call can pass through two of these, which differ only in offsets that no name shows. */
static bool is_covariant_thunk(const char *symbol)
{
	return g_str_has_prefix(symbol, "_ZTc");
}

/* Copies of a static inline function get the same key, because they have the same source line. */
static char *origin_key(const struct resolved_function *function, const char *symbol_key,
			bool is_local)
{
	const struct trace_function *public = &function->public;

	if (!is_local)
		return g_strdup(symbol_key);
	if (public->source_file)
		return g_strdup_printf("%s\n%s:%u", symbol_key, public->source_file,
				       public->source_line);
	return g_strdup_printf("%s\n%s+%" PRIx64, symbol_key, function->file->path, public->offset);
}

static const struct trace_function *identify(struct namesakes *namesakes,
					     struct resolved_function *function, const char *module,
					     bool is_local)
{
	const struct trace_function *public = &function->public;
	const char *scope = is_file_static(function->symbol) ? public->source_file : NULL;
	g_autofree char *name_key = g_strjoin("\n", public->name, module, scope, NULL);
	g_autofree char *symbol_key = g_strjoin("\n", function->symbol, module, NULL);
	g_autofree char *origin = origin_key(function, symbol_key, is_local);
	const struct trace_function *identity = g_hash_table_lookup(namesakes->by_origin, origin);

	/* The same symbol defined in another place is a second function, not an overload. */
	if (!identity && !g_hash_table_contains(namesakes->by_symbol, symbol_key) &&
	    !is_covariant_thunk(function->symbol))
		identity = g_hash_table_lookup(namesakes->by_name, name_key);
	if (!identity && !is_local) {
		const struct trace_function *call =
			g_hash_table_lookup(namesakes->exported, public->name);

		if (g_hash_table_remove(namesakes->unbound_calls, call))
			identity = call;
	}
	identity = identity ?: public;
	keep_first(namesakes->by_origin, origin, identity);
	keep_first(namesakes->by_symbol, symbol_key, identity);
	keep_first(namesakes->by_name, name_key, identity);
	return identity;
}

void namesakes_add(struct namesakes *namesakes, struct resolved_function *function,
		   const struct trace_symbol *symbol)
{
	struct trace_function *public = &function->public;
	bool is_local = symbol->type == 't';
	const struct trace_function *identity;

	public->offset = first_offset(function->file, symbol);
	const char *module = function->library ?: public->module;

	if (public->kind == FUNCTION_LIBCALL && !function->library) {
		identity = g_hash_table_lookup(namesakes->exported, public->name) ?: public;
		if (identity == public)
			g_hash_table_add(namesakes->unbound_calls, public);
		module = "library call";
	} else {
		identity = identify(namesakes, function, module, is_local);
	}
	if (!is_local)
		keep_first(namesakes->exported, public->name, identity);
	if (identity == public)
		labels_add(namesakes->labels, public, module);
	else
	public->same_as = identity;
}
