#include "user/trace/symbols/labels.h"

#include <inttypes.h>
#include <string.h>

/* What a label adds to the name. Functions whose labels collide move on to the next of these. */
enum precision {
	BY_NAME,
	BY_SOURCE,
	BY_MODULE,
	BY_OFFSET,
	BY_INDEX,
};

struct holder {
	struct trace_function *function;
	const char *module;
	enum precision precision;
};

struct labels {
	GHashTable *holders;	     /* label -> struct holder, or NULL after a collision */
	GHashTable *program_holders; /* the same, for the bare names of executables' functions */
	GStringChunk *strings;
};

struct labels *labels_new(void)
{
	struct labels *labels = g_new(struct labels, 1);

	labels->holders = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	labels->program_holders = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	labels->strings = g_string_chunk_new(1024);
	return labels;
}

void labels_free(struct labels *labels)
{
	g_hash_table_unref(labels->holders);
	g_hash_table_unref(labels->program_holders);
	g_string_chunk_free(labels->strings);
	g_free(labels);
}

static char *place_of(const struct holder *holder)
{
	const struct trace_function *function = holder->function;

	switch (holder->precision) {
	case BY_SOURCE:
		return g_strdup_printf("%s:%u", function->source_file, function->source_line);
	case BY_MODULE:
		/* The vDSO brings its own brackets. */
		return *holder->module == '['
			       ? g_strndup(holder->module + 1, strcspn(holder->module + 1, "]"))
			       : g_strdup(holder->module);
	case BY_OFFSET:
		return g_strdup_printf("%s+0x%" PRIx64, holder->module, function->offset);
	default:
		return g_strdup_printf("%s #%u", holder->module, function->index);
	}
}

static void refine(struct labels *labels, struct holder *holder)
{
	struct trace_function *function = holder->function;

	if (++holder->precision == BY_SOURCE && !function->source_file)
		holder->precision++;
	g_autofree char *place = place_of(holder);
	g_autofree char *label = g_strdup_printf("%s [%s]", function->name, place);

	function->place = g_string_chunk_insert_const(labels->strings, place);
	function->label = g_string_chunk_insert_const(labels->strings, label);
}

static void assign_label(struct labels *labels, struct holder holder);

/* Returns whether the label is free. If not, its holder gets a more precise one. */
static bool evict_holder(struct labels *labels, GHashTable *holders, const char *label)
{
	void *found;

	if (!g_hash_table_lookup_extended(holders, label, NULL, &found))
		return true;
	if (!found)
		return false;
	struct holder rival = *(struct holder *)found;

	g_hash_table_insert(holders, (char *)label, NULL);
	refine(labels, &rival);
	assign_label(labels, rival);
	return false;
}

static bool claim(struct labels *labels, GHashTable *holders, const struct holder *holder)
{
	const char *label = function_label(holder->function);
	bool is_free = evict_holder(labels, holders, label);

	if (is_free)
		g_hash_table_insert(holders, (char *)label, g_memdup2(holder, sizeof(*holder)));
	return is_free;
}

static void assign_label(struct labels *labels, struct holder holder)
{
	while (holder.precision < BY_INDEX && !claim(labels, labels->holders, &holder))
		refine(labels, &holder);
}

/*
 * A function of an executable keeps its bare name when it collides with a library's. Otherwise the
 * label of _start would depend on whether a sample hit the loader's.
 */
void labels_add(struct labels *labels, struct trace_function *function, const char *module)
{
	struct holder holder = { function, module, BY_NAME };

	if (!strstr(module, ".so") && *module != '[') {
		if (evict_holder(labels, labels->holders, function->name))
			g_hash_table_insert(labels->holders, (char *)function->name, NULL);
		if (claim(labels, labels->program_holders, &holder))
			return;
	}
	assign_label(labels, holder);
}
