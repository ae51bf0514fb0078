/* Builds each struct value_list, one value at a time, and keeps one copy of equal lists. */
#pragma once

#include "user/values/signature.h"
#include "user/values/value_list.h"

/* Every list made so far. */
struct list_store;
struct list_store *list_store_new(void);
void list_store_free(struct list_store *store);

void list_begin(struct list_store *store, const struct abi *abi, bool is_result);
/*
 * A place with no pieces makes a value that is always unavailable. `number` is the N of argN or
 * fpargN, or 0 for the next of its kind.
 */
void list_add(struct list_store *store, const struct value_type *type,
	      const struct abi_place *place, unsigned number);
/* NULL if nothing was added. */
const struct value_list *list_end(struct list_store *store);
/* Returns the one object that joins these lists, or NULL if all are NULL. */
const struct function_values *list_pair(struct list_store *store,
					const struct value_list *arguments,
					const struct value_list *result,
					const struct value_list *tested);
