#include "user/view/model/row_pairs.h"

#include "user/base/containers.h"
#include "user/view/model/function_pairs.h"

/* Also enters each in `rows`. */
static GPtrArray *functions_of(const struct function_stats *stats, GHashTable *rows)
{
	GPtrArray *functions = g_ptr_array_new();
	const struct function_row *row;

	for (unsigned i = 0; stats && (row = function_stats_row(stats, i)); i++) {
		g_ptr_array_add(functions, (void *)row->function);
		g_hash_table_insert(rows, (void *)row->function, (void *)row);
	}
	return functions;
}

GArray *row_pairs_new(const struct function_stats *base, const struct function_stats *other)
{
	GArray *pairs = ARRAY_NEW(struct row_pair);
	g_autoptr(GHashTable) rows = table_new(NULL);
	g_autoptr(GPtrArray) ours = functions_of(base, rows);
	g_autoptr(GPtrArray) theirs = functions_of(other, rows);
	g_autoptr(GHashTable) partners = other ? function_pairs_new(ours, theirs) : table_new(NULL);

	POINTERS_FOREACH (const struct trace_function, function, ours) {
		struct row_pair pair = { g_hash_table_lookup(rows, function),
					 g_hash_table_lookup(
						 rows, g_hash_table_lookup(partners, function)) };

		g_array_append_val(pairs, pair);
	}
	POINTERS_FOREACH (const struct trace_function, function, theirs) {
		struct row_pair pair = { NULL, g_hash_table_lookup(rows, function) };

		if (!g_hash_table_contains(partners, function))
			g_array_append_val(pairs, pair);
	}
	return pairs;
}
