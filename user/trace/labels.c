#include "user/trace/labels.h"

#include <inttypes.h>

#include "user/base/containers.h"

/* A function moves on to the next of these when another has the same label. */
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
	GHashTable *holders; /* label -> struct holder, or NULL once two have wanted it */
	GStringChunk *strings;
};

struct labels *labels_new(void)
{
	struct labels *labels = g_new(struct labels, 1);

	labels->holders = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	labels->strings = g_string_chunk_new(1024);
	return labels;
}

void labels_free(struct labels *labels)
{
	g_hash_table_unref(labels->holders);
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
		return g_strdup(holder->module);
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

static void settle(struct labels *labels, struct holder holder)
{
	for (; holder.precision < BY_INDEX; refine(labels, &holder)) {
		char *label = (char *)function_label(holder.function);
		void *found;

		if (!g_hash_table_lookup_extended(labels->holders, label, NULL, &found)) {
			g_hash_table_insert(labels->holders, label,
					    g_memdup2(&holder, sizeof(holder)));
			return;
		}
		if (!found)
			continue;
		struct holder rival = *(struct holder *)found;

		g_hash_table_insert(labels->holders, label, NULL);
		refine(labels, &rival);
		settle(labels, rival);
	}
}

void labels_add(struct labels *labels, struct trace_function *function, const char *module)
{
	settle(labels, (struct holder){ function, module, BY_NAME });
}
