#include "arch/x86_64/memo.h"

#include <glib.h>
#include <string.h>

#define SLOT_BITS 12
#define HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)
/* This many leading bytes nearly always determine an instruction's length. */
#define LEADING_BYTES 3

struct slot {
	uint64_t key; /* the instruction's bytes, less any distance */
	uint8_t key_bytes;
	struct decoded decoded;
};

struct memo {
	uint8_t transfer_key_bytes[UINT8_MAX + 1]; /* by first byte, if a transfer starts so */
	uint8_t key_bytes[1 << SLOT_BITS];	   /* a guess, by the leading bytes */
	struct slot slots[1 << SLOT_BITS];
};

struct memo *memo_new(void)
{
	return g_new0(struct memo, 1);
}

static uint64_t first_bytes(const uint8_t *bytes, unsigned count)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word & (UINT64_MAX >> (64 - 8 * count));
}

static unsigned hash(uint64_t key)
{
	return key * HASH_FACTOR >> (64 - SLOT_BITS);
}

void memo_store(struct memo *memo, const uint8_t *bytes, size_t size, unsigned distance_bytes,
		const struct decoded *decoded)
{
	unsigned key_bytes = decoded->instruction.size - distance_bytes;

	if (size < sizeof(uint64_t) || decoded->instruction.size > sizeof(uint64_t))
		return;
	uint64_t key = first_bytes(bytes, key_bytes);

	if (distance_bytes)
		memo->transfer_key_bytes[*bytes] = key_bytes;
	else
		memo->key_bytes[hash(first_bytes(bytes, LEADING_BYTES))] = key_bytes;
	memo->slots[hash(key)] = (struct slot){ key, key_bytes, *decoded };
}

/* No instruction starts with another, so equal bytes are the same instruction. */
static const struct slot *find(const struct memo *memo, const uint8_t *bytes, unsigned key_bytes)
{
	uint64_t key = key_bytes ? first_bytes(bytes, key_bytes) : 0;
	const struct slot *slot = &memo->slots[hash(key)];

	return key_bytes && slot->key_bytes == key_bytes && slot->key == key ? slot : NULL;
}

bool memo_recall(const struct memo *memo, const uint8_t *bytes, size_t size, uint64_t address,
		 struct decoded *out)
{
	if (size < sizeof(uint64_t))
		return false;
	const struct slot *slot = find(memo, bytes, memo->transfer_key_bytes[*bytes]);

	if (!slot)
		slot = find(memo, bytes, memo->key_bytes[hash(first_bytes(bytes, LEADING_BYTES))]);
	if (!slot)
		return false;
	struct instruction *instruction = &out->instruction;
	const uint8_t *distance = bytes + slot->key_bytes;
	int32_t far = 0;

	*out = slot->decoded;
	instruction->address = address;
	if (instruction->size == slot->key_bytes + sizeof(far))
		memcpy(&far, distance, sizeof(far));
	if (instruction->size > slot->key_bytes)
		instruction->target =
			address + instruction->size +
			(instruction->size == slot->key_bytes + 1 ? (int8_t)*distance : far);
	return true;
}
