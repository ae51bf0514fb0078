#include "arch/x86_64/vector.h"

#include <string.h>

#define MAP_0F 1
#define MAP_0F3A 3

/* The opcode map that the prefix selects, or 0 if it is not a valid prefix. */
static unsigned opcode_map(const uint8_t *prefix)
{
	if (prefix[0] == PREFIX_VEX2)
		return MAP_0F;
	unsigned map = prefix[1] & (prefix[0] == PREFIX_VEX3 ? 0x1f : 0x0f);

	if (prefix[0] == PREFIX_VEX3)
		return map <= MAP_0F3A ? map : 0;
	/* EVEX has a bit that is always set. Maps 5 and 6 are for 16-bit floats. */
	return (prefix[2] & 0x04) && (map <= MAP_0F3A || map == 5 || map == 6) ? map : 0;
}

static bool has_immediate(unsigned map, uint8_t opcode)
{
	return map == MAP_0F3A ||
	       (map == MAP_0F && ((opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 ||
				  (opcode >= 0xc4 && opcode <= 0xc6)));
}

bool vector_decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *out)
{
	size_t prefix_size = bytes[0] == PREFIX_EVEX   ? 4
			     : bytes[0] == PREFIX_VEX3 ? 3
			     : bytes[0] == PREFIX_VEX2 ? 2
						       : 0;
	/* An opcode and a ModRM byte follow. */
	size_t length = prefix_size + 2;
	unsigned map = prefix_size && size >= length ? opcode_map(bytes) : 0;

	if (!map)
		return false;
	unsigned mod = bytes[length - 1] >> 6, base = bytes[length - 1] & 7;
	bool is_relative = mod == 0 && base == 5;

	if (mod != 3 && base == 4 && ++length <= size)
		base = bytes[length - 1] & 7;
	size_t displacement_at = length;

	length += mod == 1 ? 1 : mod == 2 || (mod == 0 && base == 5) ? 4 : 0;
	length += has_immediate(map, bytes[prefix_size]);
	if (length > size)
		return false;
	int32_t displacement = 0;

	if (is_relative)
		memcpy(&displacement, bytes + displacement_at, sizeof(displacement));
	*out = (struct instruction){ .address = address,
				     .size = length,
				     .kind = INSTRUCTION_PLAIN,
				     .fit = FIT_REFUSED,
				     .condition = CONDITION_ALWAYS,
				     .reference =
					     is_relative ? address + length + displacement : 0 };
	return true;
}
