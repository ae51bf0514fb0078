#include "user/values/value_list.h"

#include <glib.h>

#define CUT_MARK "..."
#define NULL_STRING "\xff\xff\xff\xff"

/* Puts the value's bytes together. False if any are missing. */
static bool gather(const struct value_item *item, const struct value_sample *samples,
		   uint8_t *bytes)
{
	unsigned size = 0;

	if (item->is_lost || (!samples && item->read_count))
		return false;
	for (unsigned i = 0; i < item->read_count; i++) {
		if (!samples[item->first_read + i].available)
			return false;
	}
	for (unsigned i = 0; i < item->read_count; i++) {
		for (unsigned byte = 0; byte < item->parts[i].size; byte++)
			bytes[size++] = samples[item->first_read + i].word >>
					8 * (item->parts[i].skip + byte);
	}
	if (item->is_signed && size && size < item->size && bytes[size - 1] & 0x80)
		memset(bytes + size, 0xff, item->size - size);
	return true;
}

/* Returns the length of the text. One that cannot be read is replaced by its address. */
static unsigned encode_text(const struct value_item *item, const struct value_sample *samples,
			    uint8_t *text, bool *available)
{
	uint64_t pointer = 0;

	*available = samples && gather(item, samples, (uint8_t *)&pointer);
	if (!*available)
		return 0;
	const struct value_sample *sample = &samples[item->first_read];
	size_t length = MIN(sample->text_length, MAX_STRING_BYTES);

	if (!pointer)
		return (uint8_t *)mempcpy(text, NULL_STRING, strlen(NULL_STRING)) - text;
	*available = !sample->text_unreadable;
	if (!*available)
		return (uint8_t *)mempcpy(text, &pointer, sizeof(pointer)) - text;
	/* Readers stop at a zero, which a std::string may hold. */
	size_t shown = length ? strnlen(sample->text, length) : 0;
	uint8_t *end = shown ? mempcpy(text, sample->text, shown) : text;

	if (sample->text_cut || shown < length)
		end = mempcpy(end, CUT_MARK, strlen(CUT_MARK));
	else if (shown == strlen(NULL_STRING) && memcmp(text, NULL_STRING, shown) == 0)
		*end++ = '\0';
	return end - text;
}

void value_list_encode(const struct value_list *list, const struct value_sample *samples,
		       struct value_payload *payload)
{
	uint8_t *next = payload->bytes;

	payload->unavailable = 0;
	for (unsigned i = 0; i < list->item_count; i++) {
		const struct value_item *item = &list->items[i];
		unsigned size = item->size;
		bool available;

		if (item->format == 's' || item->format == 'S') {
			next[0] = encode_text(item, samples, next + sizeof(uint16_t), &available);
			next[1] = 0;
			size = sizeof(uint16_t) + next[0];
		} else {
			memset(next, 0, size);
			available = gather(item, samples, next);
		}
		memset(next + size, 0, abi_align(size, 4) - size);
		next += abi_align(size, 4);
		payload->unavailable |= (uint32_t)!available << i;
	}
	payload->size = abi_align(next - payload->bytes, 8);
	memset(next, 0, payload->bytes + payload->size - next);
}
