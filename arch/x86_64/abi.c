/* The System V calling convention for x86-64. */
#include "arch/x86_64/ops.h"

#include <glib.h>

#include "arch/x86_64/registers.h"

#define WORD 8
#define FLOAT_REGISTERS 8
#define DWARF_XMM0 17

/* The class of each eightbyte of a value. If two fields share one, the higher class wins. */
enum part_class {
	PART_PADDING,
	PART_FLOAT,
	PART_INTEGER,
};

struct parts {
	bool in_memory;
	bool is_x87;
	unsigned integers, floats;
	enum part_class classes[2];
};

static const uint8_t argument_registers[] = { X86_64_RDI, X86_64_RSI, X86_64_RDX,
					      X86_64_RCX, X86_64_R8,  X86_64_R9 };
static const uint8_t result_registers[] = { X86_64_RAX, X86_64_RDX };

static struct parts classify(const struct abi_type *type)
{
	struct abi_field whole = { 0, type->size, type->class == ABI_FLOAT };
	bool is_scalar = type->class != ABI_AGGREGATE;
	unsigned count = is_scalar ? 1 : type->field_count;
	struct parts parts = { .in_memory = type->size > 2 * WORD || type->is_irregular };

	for (unsigned i = 0; i < count && !parts.in_memory; i++) {
		const struct abi_field *field = is_scalar ? &whole : &type->fields[i];
		enum part_class class = field->is_float ? PART_FLOAT : PART_INTEGER;

		if (field->is_float && field->size > WORD) {
			parts.is_x87 = count == 1;
			parts.in_memory = true;
		}
		for (unsigned part = field->offset / WORD;
		     part < 2 && part * WORD < field->offset + field->size; part++)
			parts.classes[part] = MAX(parts.classes[part], class);
	}
	for (unsigned part = 0; part < 2; part++) {
		parts.integers += parts.classes[part] == PART_INTEGER;
		parts.floats += parts.classes[part] == PART_FLOAT;
	}
	return parts;
}

static void take_registers(struct abi_call *call, const uint8_t *registers,
			   const struct abi_type *type, const struct parts *parts,
			   struct abi_place *place)
{
	for (unsigned part = 0; part < 2; part++) {
		unsigned size = MIN(type->size - part * WORD, WORD);

		if (parts->classes[part] == PART_INTEGER)
			abi_add_register(place, VALUE_IN_REGISTER, registers[call->integers++], 0,
					 size);
		else if (parts->classes[part] == PART_FLOAT)
			abi_add_register(place, VALUE_IN_FLOAT_REGISTER, call->floats++, 0, size);
	}
	if (parts->classes[0] == PART_PADDING)
		place->count = 0;
}

static void place_result(struct abi_call *call, const struct abi_type *type,
			 struct abi_place *place)
{
	if (type->class == ABI_VOID)
		return;
	struct parts parts = classify(type);

	if (type->class == ABI_NONTRIVIAL || (parts.in_memory && !parts.is_x87)) {
		/* The callee hands the hidden pointer back. */
		call->integers++;
		place->by_reference = true;
		abi_add_register(place, VALUE_IN_REGISTER, X86_64_RAX, 0, WORD);
	} else if (!parts.is_x87) {
		take_registers(&(struct abi_call){ 0 }, result_registers, type, &parts, place);
	}
}

static void place_argument(struct abi_call *call, const struct abi_type *type,
			   struct abi_place *place)
{
	struct abi_type pointer = abi_scalar(ABI_INTEGER, WORD);

	place->by_reference = type->class == ABI_NONTRIVIAL;
	if (place->by_reference)
		type = &pointer;
	struct parts parts = classify(type);

	if (parts.in_memory || call->integers + parts.integers > G_N_ELEMENTS(argument_registers) ||
	    call->floats + parts.floats > FLOAT_REGISTERS)
		abi_add_stack(call, place, type->size, type->alignment, WORD);
	else
		take_registers(call, argument_registers, type, &parts, place);
}

static const struct {
	const char *name;
	uint8_t number;
	uint8_t dwarf_number;
} named_registers[] = {
	{ "rax", X86_64_RAX, 0 },  { "rdx", X86_64_RDX, 1 },  { "rcx", X86_64_RCX, 2 },
	{ "rbx", X86_64_RBX, 3 },  { "rsi", X86_64_RSI, 4 },  { "rdi", X86_64_RDI, 5 },
	{ "rbp", X86_64_RBP, 6 },  { "r8", X86_64_R8, 8 },    { "r9", X86_64_R9, 9 },
	{ "r10", X86_64_R10, 10 }, { "r11", X86_64_R11, 11 }, { "r12", X86_64_R12, 12 },
	{ "r13", X86_64_R13, 13 }, { "r14", X86_64_R14, 14 }, { "r15", X86_64_R15, 15 },
};

static bool place_register(const char *name, struct abi_place *place)
{
	unsigned number;

	for (size_t i = 0; i < G_N_ELEMENTS(named_registers); i++) {
		if (g_str_equal(name, named_registers[i].name))
			abi_add_register(place, VALUE_IN_REGISTER, named_registers[i].number, 0,
					 WORD);
	}
	if (abi_numbered_name(name, "xmm", FLOAT_REGISTERS, &number))
		abi_add_register(place, VALUE_IN_FLOAT_REGISTER, number, 0, WORD);
	return place->count;
}

static unsigned dwarf_number(unsigned number)
{
	size_t i = 0;

	while (named_registers[i].number != number)
		i++;
	return named_registers[i].dwarf_number;
}

const struct abi abi_x86_64 = {
	.word_size = WORD,
	.long_double_size = 16,
	.has_extended_float = true,
	.result_shifts = true,
	.has_unmarked_convention = true,
	.has_usdt = true,
	.dwarf_first_float = DWARF_XMM0,
	.code = &abi_code_x86_64,
	.place_result = place_result,
	.place_argument = place_argument,
	.place_register = place_register,
	.dwarf_number = dwarf_number,
};
