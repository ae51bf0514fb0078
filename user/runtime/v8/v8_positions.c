#include "user/runtime/v8/v8_positions.h"

#include "user/base/auto.h"
#include "user/base/containers.h"

#define UNKNOWN_INLINING (-2)

/* A long relocation record is its mode and this tag, a byte of distance, and then its data. */
#define LONG_RECORD_TAG 3
#define NEXT_MODE 4
/* An exit has four records in a row, of successive modes. These are their offsets. */
enum {
	EXIT_SCRIPT_OFFSET = 0,
	EXIT_INLINING = 6,
	EXIT_REASON = 12,
	EXIT_NUMBER = 15,
	EXIT_BYTES = 21,
	RECORD_DATA = 2,
};

enum {
	SAFEPOINT_COUNT = 4,
	SAFEPOINT_FORMAT = 8,
	SAFEPOINT_ENTRIES = 16,
};

/* An instruction whose inlining is known. */
struct landmark {
	uint64_t offset;
	int inlining;
};

static void add_range(GArray *ranges, uint64_t offset, int inlining)
{
	if (inlining !=
	    (ranges->len ? ARRAY_LAST(struct inlined_range, ranges)->inlining : NOT_INLINED))
		g_array_append_vals(ranges, &(struct inlined_range){ offset, inlining }, 1);
}

static bool read_varint(const GByteArray *bytes, size_t *at, uint64_t *value)
{
	*value = 0;
	for (unsigned shift = 0; shift < 64 && *at < bytes->len; shift += 7) {
		uint8_t byte = bytes->data[(*at)++];

		*value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

GArray *turbofan_ranges(const GByteArray *table, unsigned flag_bits, size_t code_size,
			const GArray *inlinings)
{
	g_autoptr(GArray) ranges = ARRAY_NEW(struct inlined_range);
	uint64_t offset = 0, position = 0, distance, change;

	for (size_t at = 0; at < table->len;) {
		if (!read_varint(table, &at, &distance) || !read_varint(table, &at, &change))
			return NULL;
		offset += distance >> flag_bits;
		position += change >> 1 ^ -(change & 1);
		if (offset > code_size || position_inlining(position) >= (int)inlinings->len)
			return NULL;
		add_range(ranges, offset, position_inlining(position));
	}
	return table->len ? TAKE(ranges) : NULL;
}

/* A little-endian number. Relocations are written backwards, so they have a `step` of -1. */
static uint32_t number_at(const uint8_t *bytes, unsigned size, ptrdiff_t step)
{
	uint32_t number = 0;

	for (ptrdiff_t i = size; i-- > 0;)
		number = number << 8 | bytes[i * step];
	return number;
}

/* The modes' numbers change between versions and have no metadata, so the pattern is matched. */
static bool is_exit_record(const uint8_t *first)
{
	static const int later[] = { EXIT_INLINING, EXIT_REASON, EXIT_NUMBER };
	int mode = first[-EXIT_SCRIPT_OFFSET];

	for (size_t i = 0; i < G_N_ELEMENTS(later); i++) {
		if (first[-later[i]] != mode + NEXT_MODE * ((int)i + 1) || first[-later[i] - 1])
			return false;
	}
	return (mode & LONG_RECORD_TAG) == LONG_RECORD_TAG;
}

/* Returns a struct landmark for each exit that says where it came from, or NULL. */
static GArray *read_exits(const struct maglev_code *code)
{
	g_autoptr(GArray) exits = ARRAY_NEW(struct landmark);

	for (size_t end = code->relocations->len; end >= EXIT_BYTES; end--) {
		const uint8_t *first = code->relocations->data + end - 1;

		if (!is_exit_record(first))
			continue;
		int inlining = (int)number_at(first - EXIT_INLINING - RECORD_DATA, 4, -1);
		uint32_t number = number_at(first - EXIT_NUMBER - RECORD_DATA, 4, -1);

		if (number >= code->exits->len || inlining < NOT_INLINED ||
		    inlining >= (int)code->inlinings->len)
			return NULL;
		struct landmark exit = { g_array_index(code->exits, uint64_t, number), inlining };

		g_array_append_val(exits, exit);
		end -= EXIT_BYTES - 1;
	}
	g_array_sort(exits, compare_leading_key);
	return exits->len ? TAKE(exits) : NULL;
}

static int inlining_of_exit(GArray *exits, uint64_t offset)
{
	const struct landmark *exit = array_floor(exits, offset);

	return exit && exit->offset == offset ? exit->inlining : UNKNOWN_INLINING;
}

static void add_landmark(GArray *landmarks, uint64_t offset, int inlining)
{
	if (inlining != UNKNOWN_INLINING)
		g_array_append_vals(landmarks, &(struct landmark){ offset, inlining }, 1);
}

/* A safepoint holds a return address, the number of its exit and that exit's offset, and more. */
static bool add_calls(const struct maglev_code *code, GArray *exits, GArray *landmarks)
{
	if (code->body->len < code->code_size + SAFEPOINT_ENTRIES)
		return false;
	const uint8_t *table = code->body->data + code->code_size;
	uint32_t count = number_at(table + SAFEPOINT_COUNT, 4, 1);
	uint32_t format = number_at(table + SAFEPOINT_FORMAT, 4, 1);
	unsigned registers_size = format >> 1 & 7, pc_size = format >> 4 & 7;
	unsigned number_size = format >> 7 & 7;
	size_t entry_size = 2 * pc_size + number_size + 1 + registers_size;

	if (!(format & 1))
		return true;
	if (count > (code->body->len - code->code_size - SAFEPOINT_ENTRIES) / entry_size)
		return false;
	for (size_t i = 0; i < count; i++) {
		const uint8_t *entry = table + SAFEPOINT_ENTRIES + i * entry_size;
		/* Both are stored plus one, so that 0 means none. */
		uint32_t number = number_at(entry + pc_size, number_size, 1);
		uint32_t exit = number_at(entry + pc_size + number_size, pc_size, 1) - 1;
		uint32_t call = number_at(entry, pc_size, 1) - 1;

		if (!number)
			continue;
		if (number > code->exits->len || call >= code->code_size ||
		    g_array_index(code->exits, uint64_t, number - 1) != exit)
			return false;
		add_landmark(landmarks, call, inlining_of_exit(exits, exit));
	}
	return true;
}

static void add_checks(const struct maglev_code *code, const struct arch_ops *arch,
		       struct decoder *decoder, GArray *exits, GArray *landmarks)
{
	size_t end = MIN(g_array_index(exits, struct landmark, 0).offset, code->code_size);
	struct instruction instruction;

	for (size_t at = 0; at < end; at += instruction.size) {
		if (!arch->decode(decoder, code->body->data + at, end - at, at, &instruction))
			instruction.size = 1;
		else if (instruction.kind == INSTRUCTION_RETURN)
			add_landmark(landmarks, at, NOT_INLINED);
		else if (instruction.kind == INSTRUCTION_BRANCH ||
			 instruction.kind == INSTRUCTION_JUMP)
			add_landmark(landmarks, at, inlining_of_exit(exits, instruction.target));
	}
}

static int common_caller(const GArray *inlinings, int first, int second)
{
	while (first != second) {
		int *later = first > second ? &first : &second;

		*later = g_array_index(inlinings, struct inlining, *later).caller;
	}
	return first;
}

GArray *maglev_ranges(const struct maglev_code *code, const struct arch_ops *arch,
		      struct decoder *decoder)
{
	g_autoptr(GArray) landmarks = ARRAY_NEW(struct landmark);
	g_autoptr(GArray) exits = read_exits(code);

	if (!code->exits->len)
		return ARRAY_NEW(struct inlined_range);
	if (!exits || !add_calls(code, exits, landmarks))
		return NULL;
	add_checks(code, arch, decoder, exits, landmarks);
	add_landmark(landmarks, code->code_size, NOT_INLINED);
	g_array_sort(landmarks, compare_leading_key);
	GArray *ranges = ARRAY_NEW(struct inlined_range);

	for (unsigned i = 0; i + 1 < landmarks->len; i++) {
		const struct landmark *here = &g_array_index(landmarks, struct landmark, i);

		add_range(ranges, here->offset, here->inlining);
		add_range(ranges, MIN(here->offset + 1, here[1].offset),
			  common_caller(code->inlinings, here->inlining, here[1].inlining));
	}
	return ranges;
}
