#include "user/binary/landing_pads.h"

#include <dwarf.h>

#include "user/base/containers.h"

struct cursor {
	const struct binary *binary;
	uint64_t address;
	bool has_failed;
};

static uint64_t read_fixed(struct cursor *cursor, unsigned size)
{
	cursor->has_failed |= !binary_bytes(cursor->binary, cursor->address, size);
	cursor->address += size;
	return binary_number_at(cursor->binary, cursor->address - size, size);
}

static uint64_t read_uleb128(struct cursor *cursor)
{
	uint64_t value = 0, byte = 0x80;

	for (unsigned shift = 0; (byte & 0x80) && shift < 64; shift += 7) {
		byte = read_fixed(cursor, 1);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

static uint64_t read_offset(struct cursor *cursor, uint8_t encoding)
{
	cursor->has_failed |= encoding != DW_EH_PE_uleb128 && encoding != DW_EH_PE_udata4;
	return encoding == DW_EH_PE_uleb128 ? read_uleb128(cursor) : read_fixed(cursor, 4);
}

bool landing_pads_read(const struct binary *binary, const struct code_range *range, GArray *pads)
{
	struct cursor cursor = { binary, binary->base + range->exception_table, false };

	if (!range->exception_table)
		return true;
	/* Otherwise the pads lie in another range than the calls. */
	if (range->exception_table == TABLE_UNKNOWN || read_fixed(&cursor, 1) != DW_EH_PE_omit)
		return false;
	if (read_fixed(&cursor, 1) != DW_EH_PE_omit)
		read_uleb128(&cursor);
	uint8_t encoding = read_fixed(&cursor, 1);
	uint64_t size = read_uleb128(&cursor), end = cursor.address + size;

	while (cursor.address < end && !cursor.has_failed) {
		struct landing_pad pad = { .start = range->start + read_offset(&cursor, encoding) };

		pad.size = read_offset(&cursor, encoding);
		pad.pad = range->start + read_offset(&cursor, encoding);
		read_uleb128(&cursor);
		if (pad.pad != range->start)
			g_array_append_val(pads, pad);
	}
	return !cursor.has_failed && cursor.address == end;
}
