#include "arch/x86_64/memo.h"

#include <glib.h>
#include <string.h>

#define SLOT_BITS 15
#define HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)
/* The last byte of a key is its length. */
#define MAX_KEY_BYTES 7

struct entry {
	uint64_t key;
	struct shape shape;
};

struct slot {
	uint16_t tag; /* more of the hash, so that a miss seldom reads an entry */
	uint16_t entry;
};

struct memo {
	GArray *entries;
	uint8_t shortest_key[UINT8_MAX + 1]; /* by first byte; 0 if none is known */
	struct slot slots[1 << SLOT_BITS];
};

struct memo *memo_new(void)
{
	struct memo *memo = g_new0(struct memo, 1);

	/* Empty slots lead to the first entry, which matches nothing. */
	memo->entries = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct entry)), 1);
	return memo;
}

void memo_free(struct memo *memo)
{
	g_array_unref(memo->entries);
	g_free(memo);
}

static uint64_t first_word(const uint8_t *bytes, size_t size)
{
	uint64_t word = 0;

	if (G_LIKELY(size >= sizeof(word)))
		memcpy(&word, bytes, sizeof(word));
	else
		memcpy(&word, bytes, size);
	return word;
}

static uint64_t key_of(uint64_t word, unsigned length)
{
	return (word & (UINT64_MAX >> (64 - 8 * length))) | (uint64_t)length << 8 * MAX_KEY_BYTES;
}

static unsigned slot_of(uint64_t key)
{
	return key * HASH_FACTOR >> (64 - SLOT_BITS);
}

static uint16_t tag_of(uint64_t key)
{
	return key * HASH_FACTOR >> (64 - SLOT_BITS - 16);
}

static inline void fill_in(const struct shape *shape, const uint8_t *bytes, uint64_t address,
			   struct instruction *out)
{
	const uint8_t *numbers = bytes + shape->key_bytes;
	uint64_t end = address + shape->instruction.size;
	int32_t displacement = shape->displacement_bytes == 1 ? (int8_t)*numbers : 0;

	if (shape->displacement_bytes == sizeof(displacement))
		memcpy(&displacement, numbers, sizeof(displacement));
	*out = shape->instruction;
	out->address = address;
	out->target = out->target ? end + displacement : 0;
	if (shape->is_in_frame)
		out->may_fault = displacement >= 0;
	if (out->operand.in_memory)
		out->operand.displacement = displacement + (out->relative_at ? out->size : 0);
	if (shape->reference == REFERS_BY_IMMEDIATE)
		out->reference =
			first_word(numbers + shape->displacement_bytes,
				   out->size - shape->key_bytes - shape->displacement_bytes);
	else if (shape->reference)
		out->reference = (shape->reference == REFERS_FROM_PC ? end : 0) + displacement;
}

static bool are_equal(const struct instruction *a, const struct instruction *b)
{
	return a->target == b->target && a->reference == b->reference &&
	       a->may_fault == b->may_fault && a->operand.displacement == b->operand.displacement;
}

void memo_store(struct memo *memo, const uint8_t *bytes, const struct shape *shape)
{
	const struct instruction *instruction = &shape->instruction;
	uint8_t *shortest = &memo->shortest_key[*bytes];
	struct instruction recalled;

	if (shape->key_bytes > MAX_KEY_BYTES ||
	    shape->key_bytes + shape->displacement_bytes > instruction->size)
		return;
	struct entry entry = { key_of(first_word(bytes, instruction->size), shape->key_bytes),
			       *shape };
	struct slot *slot = &memo->slots[slot_of(entry.key)];

	fill_in(shape, bytes, instruction->address, &recalled);
	if (!are_equal(&recalled, instruction))
		return;
	if (!slot->entry) {
		slot->entry = memo->entries->len;
		g_array_append_val(memo->entries, entry);
	}
	g_array_index(memo->entries, struct entry, slot->entry) = entry;
	slot->tag = tag_of(entry.key);
	*shortest = *shortest ? MIN(*shortest, shape->key_bytes) : shape->key_bytes;
}

/* No shape starts with another, so the first that matches is the one. */
const struct shape *memo_recall(const struct memo *memo, const uint8_t *bytes, size_t size,
				uint64_t address, struct instruction *out)
{
	uint64_t word = first_word(bytes, size);

	for (unsigned length = memo->shortest_key[(uint8_t)word]; length && length <= MAX_KEY_BYTES;
	     length++) {
		uint64_t key = key_of(word, length);
		struct slot slot = memo->slots[slot_of(key)];
		const struct entry *entry = &g_array_index(memo->entries, struct entry, slot.entry);

		if (slot.tag != tag_of(key) || entry->key != key)
			continue;
		if (entry->shape.instruction.size > size)
			return NULL;
		fill_in(&entry->shape, bytes, address, out);
		return &entry->shape;
	}
	return NULL;
}
