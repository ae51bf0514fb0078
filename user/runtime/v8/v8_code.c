#include "user/runtime/v8/v8_code.h"

#include <string.h>

#include "arch/arch.h"
#include "user/base/containers.h"

#define CODE_ALIGNMENT 32
#define MAX_CODE_BYTES (1 << 20)
#define MAX_ARRAY_BYTES (4 << 20)
#define SCAN_BYTES 4096
#define ADDRESS_BITS 48
#define WEAK_TAG 2

/* Offsets and indexes that have no metadata. */
enum {
	STREAM_CODE = 8,
	STREAM_RELOCATIONS = 16,
	WRAPPED_OBJECT = 8,
	ARRAY_LENGTH = 12,
	ARRAY_ELEMENTS = 16,
	/* In the deoptimisation data, counted from the inlinings. */
	DEOPT_EAGER_COUNT = 2,
	DEOPT_LAZY_COUNT = 3,
	DEOPT_FIRST_ENTRY = 4,
	DEOPT_ENTRY_WORDS = 3,
	DEOPT_ENTRY_EXIT = 2,
};

struct inlining_position {
	uint64_t call;
	int32_t literal; /* -1 where the function was inlined into itself */
	int32_t padding;
};

static uint64_t number_in(const uint8_t *object, size_t offset, size_t size)
{
	uint64_t number = 0;

	memcpy(&number, object + offset, size);
	return number;
}

/* 0 if it cannot be read. */
static uint64_t field(struct v8_live *live, uint64_t object, unsigned offset)
{
	uint64_t value;

	return v8_live_read(live, &value, sizeof(value), object - V8_HEAP_OBJECT_TAG + offset)
		       ? value
		       : 0;
}

static bool read_code(struct v8_live *live, const struct v8_code_layout *layout, uint64_t header,
		      struct v8_code *out)
{
	uint64_t code = layout->stream_type ? field(live, header, STREAM_CODE) : header;
	uint64_t start = header - V8_HEAP_OBJECT_TAG + layout->header_size;
	uint8_t object[V8_CODE_OBJECT_BYTES];

	if (!v8_live_read(live, object, sizeof(object), code - V8_HEAP_OBJECT_TAG) ||
	    (layout->stream_type && number_in(object, layout->start, 8) != start))
		return false;
	unsigned kind = number_in(object, layout->flags, 4) & V8_CODE_KIND_MASK;
	bool is_optimised = kind > layout->baseline_kind;

	*out = (struct v8_code){
		.start = start,
		.size = number_in(object, layout->size, 4),
		.header = header,
		.deopt_data = is_optimised ? number_in(object, layout->deopt_data, 8) : 0,
		.positions = is_optimised ? number_in(object, layout->deopt_data + 8, 8) : 0,
		.metadata_size = number_in(object, layout->size + 4, 4),
		.is_maglev = kind == layout->baseline_kind + 1U,
	};
	return out->size < MAX_CODE_BYTES && out->metadata_size < MAX_CODE_BYTES;
}

/* Nothing leads from a frame to its code, so this looks for the nearest header before the pc. */
enum code_search v8_code_find(struct v8_live *live, const struct v8_code_layout *layout,
			      uint64_t pc, struct v8_code *out)
{
	uint64_t first = (pc & -(uint64_t)CODE_ALIGNMENT) - layout->header_size;
	uint64_t block = 0;
	uint8_t bytes[SCAN_BYTES];

	for (uint64_t at = first; first - at < MAX_CODE_BYTES; at -= CODE_ALIGNMENT) {
		if (at - block >= SCAN_BYTES) {
			block = at - at % SCAN_BYTES;
			if (!v8_live_read(live, bytes, at - block + 8, block))
				return at == first ? CODE_UNREADABLE : CODE_ABSENT;
		}
		uint64_t map = number_in(bytes, at - block, 8), header = at + V8_HEAP_OBJECT_TAG;

		if (map % 8 != V8_HEAP_OBJECT_TAG || map >> ADDRESS_BITS ||
		    v8_live_type(live, header) != (layout->stream_type ?: layout->code_type))
			continue;
		return read_code(live, layout, header, out) && pc - out->start < out->size
			       ? CODE_FOUND
			       : CODE_ABSENT;
	}
	return CODE_ABSENT;
}

static GByteArray *read_bytes(struct v8_live *live, uint64_t address, uint64_t size)
{
	if (size > MAX_ARRAY_BYTES)
		return NULL;
	g_autoptr(GByteArray) bytes = g_byte_array_set_size(g_byte_array_new(), size);

	return v8_live_read(live, bytes->data, size, address) ? TAKE(bytes) : NULL;
}

/* The elements of any of V8's arrays. NULL if it cannot be read. */
static GByteArray *read_array(struct v8_live *live, uint64_t array, unsigned element_size)
{
	uint64_t address = array - V8_HEAP_OBJECT_TAG;
	uint8_t head[ARRAY_ELEMENTS];

	/* The length is a small integer, whose lower half is 0. */
	if (array % 8 != V8_HEAP_OBJECT_TAG || !v8_live_read(live, head, sizeof(head), address) ||
	    number_in(head, ARRAY_LENGTH - 4, 4))
		return NULL;
	return read_bytes(live, address + ARRAY_ELEMENTS,
			  number_in(head, ARRAY_LENGTH, 4) * element_size);
}

/* 0 beyond the end. */
static uint64_t element(const GByteArray *array, size_t index)
{
	return index < array->len / 8 ? number_in(array->data, index * 8, 8) : 0;
}

static bool read_inlinings(struct v8_live *live, const struct v8_code_layout *layout,
			   const GByteArray *deopt_data, struct v8_code_functions *out)
{
	g_autoptr(GByteArray) positions =
		read_array(live, element(deopt_data, layout->inlinings_index), 1);

	if (!positions || positions->len % sizeof(struct inlining_position))
		return false;
	if (!positions->len)
		return true;
	g_autoptr(GByteArray) literals =
		read_array(live, element(deopt_data, layout->literals_index), 8);

	for (size_t at = 0; literals && at < positions->len;
	     at += sizeof(struct inlining_position)) {
		struct inlining_position position;

		memcpy(&position, positions->data + at, sizeof(position));
		struct inlining inlining = { position_inlining(position.call),
					     position.literal == -1
						     ? out->shared_info
						     : element(literals, position.literal) &
							       ~WEAK_TAG };

		if (inlining.caller >= (int)out->inlinings->len)
			return false;
		g_array_append_val(out->inlinings, inlining);
	}
	return literals;
}

static GArray *read_maglev_ranges(struct v8_live *live, const struct v8_code_layout *layout,
				  const struct v8_code *code, const GByteArray *deopt_data,
				  const GArray *inlinings)
{
	size_t base = layout->inlinings_index, first = base + DEOPT_FIRST_ENTRY;
	uint64_t count = (element(deopt_data, base + DEOPT_EAGER_COUNT) >> V8_SMI_SHIFT) +
			 (element(deopt_data, base + DEOPT_LAZY_COUNT) >> V8_SMI_SHIFT);
	g_autoptr(GByteArray) body =
		read_bytes(live, code->start, code->size + code->metadata_size);
	g_autoptr(GByteArray) relocations =
		read_array(live, field(live, code->header, STREAM_RELOCATIONS), 1);
	g_autoptr(GArray) exits = ARRAY_NEW(uint64_t);

	if (!body || !relocations || deopt_data->len / 8 != first + count * DEOPT_ENTRY_WORDS)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		uint64_t exit =
			element(deopt_data, first + i * DEOPT_ENTRY_WORDS + DEOPT_ENTRY_EXIT) >>
			V8_SMI_SHIFT;

		g_array_append_val(exits, exit);
	}
	const struct arch_ops *arch = arch_of_this_program();
	struct decoder *decoder = arch->decoder_new();
	GArray *ranges = maglev_ranges(
		&(struct maglev_code){ body, code->size, relocations, exits, inlinings }, arch,
		decoder);

	arch->decoder_free(decoder);
	return ranges;
}

static GArray *read_turbofan_ranges(struct v8_live *live, const struct v8_code_layout *layout,
				    const struct v8_code *code, const GArray *inlinings)
{
	g_autoptr(GByteArray) table = read_array(live, code->positions, 1);

	return table ? turbofan_ranges(table, layout->position_flag_bits, code->size, inlinings)
		     : NULL;
}

bool v8_code_read_functions(struct v8_live *live, const struct v8_code_layout *layout,
			    const struct v8_code *code, struct v8_code_functions *out)
{
	g_autoptr(GByteArray) deopt_data = read_array(live, code->deopt_data, 8);

	out->inlinings = ARRAY_NEW(struct inlining);
	/* Code that cannot be deoptimised has none, and so tells nothing. */
	if (!deopt_data || !deopt_data->len)
		return deopt_data;
	out->shared_info = element(deopt_data, layout->shared_index);
	if (layout->wraps_shared_info)
		out->shared_info = field(live, out->shared_info, WRAPPED_OBJECT);
	if (!read_inlinings(live, layout, deopt_data, out))
		return false;
	if (!out->inlinings->len)
		return true;
	out->ranges = code->is_maglev
			      ? read_maglev_ranges(live, layout, code, deopt_data, out->inlinings)
			      : read_turbofan_ranges(live, layout, code, out->inlinings);
	return out->ranges;
}

void v8_code_functions_clear(struct v8_code_functions *functions)
{
	g_clear_pointer(&functions->inlinings, g_array_unref);
	g_clear_pointer(&functions->ranges, g_array_unref);
}
