#include "user/view/model/name_index.h"

#include "user/base/containers.h"

void name_index_clear(struct name_index *index)
{
	g_clear_pointer(&index->numbers, g_hash_table_unref);
	g_clear_pointer(&index->by_function, g_array_unref);
}

unsigned name_index_add(struct name_index *index, const struct trace_function *function)
{
	if (!index->by_function) {
		index->numbers = table_new(NULL);
		index->by_function = ARRAY_NEW(unsigned);
	}
	const struct trace_function *identity = function_identity(function);
	unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(index->numbers, identity));

	if (!known) {
		known = g_hash_table_size(index->numbers) + 1;
		g_hash_table_insert(index->numbers, (void *)identity, KEY(known));
	}
	*ARRAY_SLOT(unsigned, index->by_function, function->index) = known;
	return known - 1;
}
