#include "user/view/model/top_rows.h"

#include "user/base/containers.h"

struct top_table *top_table_new(void)
{
	struct top_table *table = g_new0(struct top_table, 1);

	table->rows = ARRAY_NEW(struct top_row);
	return table;
}

void top_table_free(struct top_table *table)
{
	if (!table)
		return;
	g_array_unref(table->rows);
	g_free(table->muted);
	g_free(table);
}

static uint64_t rank_of(const struct top_row *row, enum top_key key)
{
	return row->values[key] - (key == TOP_TOTAL ? row->overhead_ns : 0);
}

static int compare_rows(const void *first, const void *second, void *context)
{
	const struct top_row *a = first, *b = second;
	enum top_key key = *(enum top_key *)context;

	return (key == TOP_NAME ? 0 : COMPARE(rank_of(b, key), rank_of(a, key)))
		       ?: strcmp(a->name, b->name);
}

void top_table_sort(struct top_table *table, enum top_key key)
{
	g_array_sort_with_data(table->rows, compare_rows, &key);
}
