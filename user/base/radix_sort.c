#include "user/base/radix_sort.h"

#include <stdint.h>
#include <string.h>

#define RADIX_BITS 13
#define RADIX (1U << RADIX_BITS)

static uint64_t key_at(const GArray *array, size_t offset)
{
	return *(const uint64_t *)(array->data + offset);
}

static GArray *sorted_by_digit(GArray *array, unsigned shift)
{
	size_t size = g_array_get_element_size(array), end = size * array->len;
	GArray *sorted = g_array_sized_new(FALSE, FALSE, size, array->len);
	unsigned starts[RADIX + 1] = { 0 };

	g_array_set_size(sorted, array->len);
	for (size_t at = 0; at < end; at += size)
		starts[(key_at(array, at) >> shift) % RADIX + 1]++;
	for (unsigned digit = 1; digit < RADIX; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t at = 0; at < end; at += size)
		memcpy(sorted->data + size * starts[(key_at(array, at) >> shift) % RADIX]++,
		       array->data + at, size);
	return sorted;
}

void radix_sort(GArray **array)
{
	size_t size = g_array_get_element_size(*array);
	uint64_t differing = 0;

	for (size_t i = 0; i < (*array)->len; i++)
		differing |= key_at(*array, i * size) ^ key_at(*array, 0);
	for (unsigned shift = 0; differing; shift += RADIX_BITS, differing >>= RADIX_BITS) {
		g_autoptr(GArray) unsorted = *array;

		*array = sorted_by_digit(unsorted, shift);
	}
}
