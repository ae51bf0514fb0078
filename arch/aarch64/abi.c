/* The procedure call standard for AArch64, AAPCS64. */
#include "arch/aarch64/ops.h"

#include <glib.h>

#include "arch/aarch64/registers.h"

#define WORD 8
#define ARGUMENT_REGISTERS 8
#define DWARF_V0 64

static bool goes_by_reference(const struct abi_type *type)
{
	return type->class == ABI_NONTRIVIAL ||
	       (type->size > 2 * WORD && !abi_uniform_floats(type));
}

static void take_floats(struct abi_call *call, const struct abi_type *type, unsigned count,
			struct abi_place *place)
{
	unsigned size = type->size / count;

	if (call->floats + count > ARGUMENT_REGISTERS) {
		call->floats = ARGUMENT_REGISTERS;
		abi_add_stack(call, place, type->size, MIN(type->alignment, 2 * WORD), WORD);
		return;
	}
	/* Only the low half of a register can be read. */
	for (unsigned i = 0; i < count && size <= WORD; i++)
		abi_add_register(place, VALUE_IN_FLOAT_REGISTER, call->floats + i, 0, size);
	call->floats += count;
}

static void place_argument(struct abi_call *call, const struct abi_type *type,
			   struct abi_place *place)
{
	struct abi_type pointer = abi_scalar(ABI_INTEGER, WORD);

	place->by_reference = goes_by_reference(type);
	if (place->by_reference)
		type = &pointer;
	unsigned floats = abi_uniform_floats(type), words = abi_align(type->size, WORD) / WORD;

	if (floats) {
		take_floats(call, type, floats, place);
		return;
	}
	if (type->alignment > WORD)
		call->integers = abi_align(call->integers, 2);
	if (call->integers + words > ARGUMENT_REGISTERS) {
		call->integers = ARGUMENT_REGISTERS;
		abi_add_stack(call, place, type->size, type->alignment, WORD);
		return;
	}
	for (unsigned i = 0; i < words; i++)
		abi_add_register(place, VALUE_IN_REGISTER, AARCH64_X0 + call->integers++, 0,
				 MIN(type->size - i * WORD, WORD));
}

static void place_result(G_GNUC_UNUSED struct abi_call *call, const struct abi_type *type,
			 struct abi_place *place)
{
	/* A hidden pointer comes in x8, which the callee need not keep. */
	if (type->class != ABI_VOID && !goes_by_reference(type))
		place_argument(&(struct abi_call){ 0 }, type, place);
}

static bool place_register(const char *name, struct abi_place *place)
{
	unsigned number;

	if (abi_numbered_name(name, "x", AARCH64_LR, &number))
		abi_add_register(place, VALUE_IN_REGISTER, AARCH64_X0 + number, 0, WORD);
	else if (abi_numbered_name(name, "w", AARCH64_LR, &number))
		abi_add_register(place, VALUE_IN_REGISTER, AARCH64_X0 + number, 0, WORD / 2);
	else if (abi_numbered_name(name, "d", ARGUMENT_REGISTERS, &number))
		abi_add_register(place, VALUE_IN_FLOAT_REGISTER, number, 0, WORD);
	else if (abi_numbered_name(name, "s", ARGUMENT_REGISTERS, &number))
		abi_add_register(place, VALUE_IN_FLOAT_REGISTER, number, 0, WORD / 2);
	return place->count;
}

static unsigned dwarf_number(unsigned number)
{
	return number - AARCH64_X0;
}

const struct abi abi_aarch64 = {
	.word_size = WORD,
	.long_double_size = 16,
	.has_usdt = true,
	.dwarf_first_float = DWARF_V0,
	.code = &abi_code_aarch64,
	.place_result = place_result,
	.place_argument = place_argument,
	.place_register = place_register,
	.dwarf_number = dwarf_number,
};
