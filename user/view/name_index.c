#include "user/view/name_index.h"

#include "user/base/containers.h"

void name_index_clear(struct name_index *index)
{
	g_clear_pointer(&index->numbers, g_hash_table_unref);
	g_clear_pointer(&index->by_function, g_array_unref);
}

unsigned name_index_add(struct name_index *index, const struct trace_function *function)
{
	if (!index->by_function) {
		index->numbers = g_hash_table_new(g_str_hash, g_str_equal);
		index->by_function = ARRAY_NEW(unsigned);
	}
	unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(index->numbers, function->name));

	if (!known) {
		known = g_hash_table_size(index->numbers) + 1;
		g_hash_table_insert(index->numbers, (char *)function->name, KEY(known));
	}
	*ARRAY_SLOT(unsigned, index->by_function, function->index) = known;
	return known - 1;
}
