/* Typed access to GLib's containers. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define ARRAY_NEW(type) g_array_new(FALSE, TRUE, sizeof(type))
#define ARRAY_LAST(type, array) (&g_array_index(array, type, (array)->len - 1))

/* Quicker than g_array_set_size(), for hot paths. The array must have no clear function. */
static inline void array_drop_last(GArray *array)
{
	array->len--;
}

/*
 * Appends an element without filling it in, and quicker than g_array_append_val(). `*room` starts
 * at 0, and keeps how many elements the array has had.
 */
static inline void *array_push(GArray *array, unsigned *room, size_t size)
{
	if (G_UNLIKELY(array->len >= *room)) {
		unsigned length = array->len;

		g_array_set_size(array, *room = 2 * length + 1);
		array->len = length;
	}
	return array->data + array->len++ * size;
}

#define ARRAY_PUSH(type, array, room) ((type *)array_push(array, room, sizeof(type)))

/* Returns the element at `index`, growing the array if need be. It must zero new elements. */
static inline void *array_slot(GArray *array, unsigned index, size_t size)
{
	if (G_UNLIKELY(index >= array->len))
		g_array_set_size(array, index + 1);
	return array->data + index * size;
}

#define ARRAY_SLOT(type, array, index) ((type *)array_slot(array, index, sizeof(type)))

/* `item` points at each element of a GArray, which may grow meanwhile. */
#define ARRAY_FOREACH(type, item, array)                                                   \
	for (type * item, *item##_index = NULL;                                            \
	     (size_t)item##_index < (array)->len &&                                        \
	     (item = &g_array_index(array, type, (size_t)item##_index), (void)item, true); \
	     item##_index = (type *)((size_t)item##_index + 1))

/* `item` is each pointer in a GPtrArray, which may grow meanwhile. */
#define POINTERS_FOREACH(type, item, array)                                   \
	for (type * item, *item##_index = NULL;                               \
	     (size_t)item##_index < (array)->len &&                           \
	     (item = (array)->pdata[(size_t)item##_index], (void)item, true); \
	     item##_index = (type *)((size_t)item##_index + 1))

/* `item` is each value in a GHashTable, which must not change meanwhile. */
#define VALUES_FOREACH(type, item, table)                                                  \
	for (GHashTableIter item##_iter, *item##_once = values_begin(&item##_iter, table); \
	     item##_once; item##_once = NULL)                                              \
		for (type * item; (item = values_next(&item##_iter));)

static inline GHashTableIter *values_begin(GHashTableIter *iter, GHashTable *table)
{
	g_hash_table_iter_init(iter, table);
	return iter;
}

static inline void *values_next(GHashTableIter *iter)
{
	void *value;

	return g_hash_table_iter_next(iter, NULL, &value) ? value : NULL;
}

/* An id or an address as the key of a table made by table_new(). */
#define KEY(integer) ((void *)(uintptr_t)(integer))

static inline GHashTable *table_new(GDestroyNotify free_value)
{
	return g_hash_table_new_full(NULL, NULL, NULL, free_value);
}

/* 2^64 over the golden ratio. The high bits of a product with it are well mixed. */
#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/* Three-way comparison for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* In a GArray sorted by a leading uint64_t: how many elements have one at or below `key`. */
static inline size_t array_count_up_to(GArray *array, uint64_t key)
{
	size_t size = g_array_get_element_size(array), low = 0;

	/* Without a branch, since the CPU would guess half of them wrong. */
	for (size_t left = array->len; left > 1; left -= left / 2)
		low += *(const uint64_t *)(array->data + (low + left / 2) * size) <= key ? left / 2
											 : 0;
	return array->len ? low + (*(const uint64_t *)(array->data + low * size) <= key) : 0;
}

/* The last element of such an array at or below `key`, or NULL. */
static inline void *array_floor(GArray *array, uint64_t key)
{
	size_t count = array_count_up_to(array, key);

	return count ? array->data + (count - 1) * g_array_get_element_size(array) : NULL;
}

/* The comparison function for sorting such an array. */
static inline int compare_leading_key(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}
