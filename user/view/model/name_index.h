/* Gives functions dense numbers. Those with the same function_identity() share a number. */
#pragma once

#include "user/trace/read/reader.h"

/* Starts zeroed. */
struct name_index {
	GHashTable *numbers; /* identity -> number + 1 */
	GArray *by_function; /* unsigned: number + 1, or 0 if not yet known */
};

void name_index_clear(struct name_index *index);
unsigned name_index_add(struct name_index *index, const struct trace_function *function);

/* Returns the function's number plus 1, or 0 if it has not been asked for yet. */
static inline unsigned name_index_find(const struct name_index *index,
				       const struct trace_function *function)
{
	return G_LIKELY(index->by_function && function->index < index->by_function->len)
		       ? g_array_index(index->by_function, unsigned, function->index)
		       : 0;
}

/* Dense from 0, in order of first appearance. */
static inline unsigned name_index_get(struct name_index *index,
				      const struct trace_function *function)
{
	unsigned known = name_index_find(index, function);

	return G_LIKELY(known) ? known - 1 : name_index_add(index, function);
}
