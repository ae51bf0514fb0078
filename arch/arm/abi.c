/* The procedure call standard for 32-bit Arm, AAPCS. Variadic calls use no float registers. */
#include "arch/arm/ops.h"

#include <elf.h>
#include <glib.h>

#include "arch/arm/registers.h"

#define WORD 4
#define ARGUMENT_REGISTERS 4
#define SINGLE_REGISTERS 16

/* sN is half of d(N/2). */
static void add_float(struct abi_place *place, unsigned single, unsigned size)
{
	abi_add_register(place, VALUE_IN_FLOAT_REGISTER, single / 2, single % 2 * WORD, size);
}

/* call->floats has a bit for each single register, since a float fills a gap left by a double. */
static void take_floats(struct abi_call *call, const struct abi_type *type, unsigned count,
			struct abi_place *place)
{
	unsigned size = type->size / count, step = size / WORD;
	uint32_t wanted = (1U << count * step) - 1;

	for (unsigned first = 0; step && first + count * step <= SINGLE_REGISTERS; first += step) {
		if (call->floats & wanted << first)
			continue;
		call->floats |= wanted << first;
		for (unsigned i = 0; i < count; i++)
			add_float(place, first + i * step, size);
		return;
	}
	call->floats = UINT32_MAX;
	abi_add_stack(call, place, type->size, MIN(type->alignment, 2 * WORD), WORD);
}

static void take_integers(struct abi_call *call, const struct abi_type *type,
			  struct abi_place *place)
{
	uint32_t left = type->size, alignment = MIN(type->alignment, 2 * WORD);

	if (alignment > WORD)
		call->integers = abi_align(call->integers, 2);
	/* A value may straddle the last register and the stack, while that is still empty. */
	if (call->stack && call->integers * WORD + left > ARGUMENT_REGISTERS * WORD)
		call->integers = ARGUMENT_REGISTERS;
	for (; left && call->integers < ARGUMENT_REGISTERS; left -= MIN(left, WORD))
		abi_add_register(place, VALUE_IN_REGISTER, ARM_R0 + call->integers++, 0,
				 MIN(left, WORD));
	if (left)
		abi_add_stack(call, place, left, alignment, WORD);
}

static void place_argument(struct abi_call *call, const struct abi_type *type,
			   struct abi_place *place)
{
	struct abi_type pointer = abi_scalar(ABI_INTEGER, WORD);
	unsigned floats = call->is_variadic ? 0 : abi_uniform_floats(type);

	place->by_reference = type->class == ABI_NONTRIVIAL;
	if (floats)
		take_floats(call, type, floats, place);
	else
		take_integers(call, place->by_reference ? &pointer : type, place);
}

static void place_result(struct abi_call *call, const struct abi_type *type,
			 struct abi_place *place)
{
	bool in_floats = !call->is_variadic && abi_uniform_floats(type);

	/* The callee need not keep a hidden pointer. */
	if (type->class == ABI_NONTRIVIAL ||
	    (type->class == ABI_AGGREGATE && type->size > WORD && !in_floats))
		call->integers++;
	else if (type->class != ABI_VOID)
		place_argument(&(struct abi_call){ .is_variadic = call->is_variadic }, type, place);
}

static bool place_register(const char *name, struct abi_place *place)
{
	unsigned number;

	if (abi_numbered_name(name, "r", ARM_SP, &number)) {
		/* A 64-bit value goes on in the next. */
		abi_add_register(place, VALUE_IN_REGISTER, ARM_R0 + number, 0, WORD);
		if (number % 2 == 0 && number < ARM_IP)
			abi_add_register(place, VALUE_IN_REGISTER, ARM_R0 + number + 1, 0, WORD);
	} else if (abi_numbered_name(name, "s", SINGLE_REGISTERS, &number)) {
		add_float(place, number, WORD);
	} else if (abi_numbered_name(name, "d", SINGLE_REGISTERS / 2, &number)) {
		add_float(place, 2 * number, 2 * WORD);
	}
	return place->count;
}

static unsigned dwarf_number(unsigned number)
{
	return number - ARM_R0;
}

const struct abi abi_arm = {
	.soft_float_flag = EF_ARM_ABI_FLOAT_SOFT,
	.word_size = WORD,
	.long_double_size = 8,
	.result_shifts = true,
	.clang_skips_empty_classes = true,
	.place_result = place_result,
	.place_argument = place_argument,
	.place_register = place_register,
	.dwarf_number = dwarf_number,
};
