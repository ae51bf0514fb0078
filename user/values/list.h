/* Builds a struct value_list, one value at a time. */
#pragma once

#include "user/values/signature.h"
#include "user/values/values.h"

/* How the reads of one value become bytes of a payload. */
struct value_item {
	char format;
	uint8_t size; /* in the payload; a string has its own length */
	bool is_signed;
	bool is_lost;
	uint8_t first_read;
	uint8_t read_count;
	/* The bytes that each read contributes. A value narrower than `size` is extended. */
	struct {
		uint8_t skip;
		uint8_t size;
	} parts[ABI_MAX_PIECES];
};

/* Every list made so far. */
struct list_store;
struct list_store *list_store_new(void);
void list_store_free(struct list_store *store);

void list_begin(struct list_store *store, const struct abi *abi, bool is_result);
/* A place with no pieces makes a value that is always unavailable. */
void list_add(struct list_store *store, const struct value_type *type,
	      const struct abi_place *place);
/* NULL if nothing was added. */
const struct value_list *list_end(struct list_store *store);
/* NULL if both are. */
const struct function_values *list_pair(struct list_store *store,
					const struct value_list *arguments,
					const struct value_list *result);
