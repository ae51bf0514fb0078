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

/* Dense from 0, in order of first appearance. */
static inline unsigned name_index_get(struct name_index *index,
				      const struct trace_function *function)
{
	if (G_LIKELY(index->by_function && function->index < index->by_function->len)) {
		unsigned known = g_array_index(index->by_function, unsigned, function->index);

		if (G_LIKELY(known))
			return known - 1;
	}
	return name_index_add(index, function);
}
