/* For formats that write a thing once, and then refer to it by a number. */
#pragma once

#include "user/base/containers.h"

/* Numbers the keys from 1. Returns whether `key` is new. */
static inline bool assign_id(GHashTable *table, const void *key, uint64_t *id)
{
	*id = GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
	if (*id)
		return false;
	*id = g_hash_table_size(table) + 1;
	return g_hash_table_insert(table, (void *)key, KEY(*id));
}
