/* A bit for each byte of a file's code. The pages that hold no set bit take no memory. */
#pragma once

#include "user/base/containers.h"
#include "user/binary/binary.h"

struct code_bitmap {
	uint64_t start;
	uint64_t size;
	uint8_t *bits; /* for g_free() */
};

static inline struct code_bitmap code_bitmap_new(const struct binary *binary)
{
	struct code_bitmap bitmap = { 0 };

	ARRAY_FOREACH (const struct segment, segment, binary->segments) {
		if (!segment->executable)
			continue;
		bitmap.start = bitmap.size ? bitmap.start : segment->address;
		bitmap.size = segment->address + segment->size - bitmap.start;
	}
	bitmap.bits = g_malloc0(bitmap.size / 8 + 1);
	return bitmap;
}

static inline struct code_bitmap code_bitmap_copy(struct code_bitmap bitmap)
{
	bitmap.bits = g_memdup2(bitmap.bits, bitmap.size / 8 + 1);
	return bitmap;
}

static inline bool code_bitmap_has(const struct code_bitmap *bitmap, uint64_t address)
{
	uint64_t index = address - bitmap->start;

	return index < bitmap->size && (bitmap->bits[index / 8] >> index % 8 & 1);
}

static inline bool code_bitmap_has_any(const struct code_bitmap *bitmap, uint64_t start,
				       uint64_t end)
{
	while (start < end && !code_bitmap_has(bitmap, start))
		start++;
	return start < end;
}

/* Addresses outside the code are ignored. */
static inline void code_bitmap_set(struct code_bitmap *bitmap, uint64_t address, uint64_t size,
				   bool value)
{
	for (uint64_t index = address - bitmap->start; size-- && index < bitmap->size; index++)
		bitmap->bits[index / 8] =
			(bitmap->bits[index / 8] & ~(1 << index % 8)) | value << index % 8;
}
