#include "arch/common/abi.h"

#include <glib.h>

#define MAX_UNIFORM_FLOATS 4
#define STACK_READ_BYTES 8

static void add_piece(struct abi_place *place, struct abi_piece piece)
{
	if (place->count < ABI_MAX_PIECES)
		place->pieces[place->count++] = piece;
}

void abi_add_register(struct abi_place *place, enum value_source source, unsigned number,
		      unsigned skip, unsigned size)
{
	add_piece(place, (struct abi_piece){ { .source = source, .number = number }, skip, size });
}

void abi_add_stack(struct abi_call *call, struct abi_place *place, uint32_t size,
		   uint32_t alignment, unsigned word_size)
{
	call->stack = abi_align(call->stack, MAX(alignment, word_size));
	for (uint32_t done = 0; done < size && place->count < ABI_MAX_PIECES;
	     done += STACK_READ_BYTES)
		add_piece(place, (struct abi_piece){
					 { .source = VALUE_ON_STACK, .offset = call->stack + done },
					 0,
					 MIN(size - done, STACK_READ_BYTES) });
	call->stack += abi_align(size, word_size);
}

unsigned abi_uniform_floats(const struct abi_type *type)
{
	unsigned size = type->fields[0].size, covered = 0;

	if (type->class == ABI_FLOAT)
		return 1;
	if (type->class != ABI_AGGREGATE || type->is_irregular || !type->field_count ||
	    type->size > size * MAX_UNIFORM_FLOATS)
		return 0;
	for (unsigned i = 0; i < type->field_count; i++) {
		if (!type->fields[i].is_float || type->fields[i].size != size)
			return 0;
		covered |= 1U << type->fields[i].offset / size;
	}
	return covered == (1U << type->size / size) - 1 ? type->size / size : 0;
}

bool abi_numbered_name(const char *name, const char *prefix, unsigned limit, unsigned *number)
{
	guint64 parsed;

	if (!g_str_has_prefix(name, prefix) ||
	    !g_ascii_string_to_unsigned(name + strlen(prefix), 10, 0, limit - 1, &parsed, NULL))
		return false;
	*number = parsed;
	return true;
}
