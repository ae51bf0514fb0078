/* Calling conventions: where a call's arguments and its result are. All CPUs are little-endian. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "schema/values.h"

#define ABI_MAX_FIELDS 16
#define ABI_MAX_PIECES 4

enum abi_class {
	ABI_VOID,
	ABI_INTEGER, /* pointers and enums too */
	ABI_FLOAT,
	ABI_AGGREGATE,
	ABI_NONTRIVIAL, /* a C++ class that must keep its address, so a pointer is passed */
};

/* A scalar within an aggregate. Those of a union overlap. */
struct abi_field {
	uint8_t offset;
	uint8_t size;
	bool is_float;
};

struct abi_type {
	enum abi_class class;
	uint32_t size;
	uint32_t alignment;
	bool is_irregular; /* an aggregate whose fields are misaligned, or too many to list */
	unsigned field_count;
	struct abi_field fields[ABI_MAX_FIELDS];
};

/* `size` bytes of what a read yields, after the first `skip`. */
struct abi_piece {
	struct value_read read;
	uint8_t skip;
	uint8_t size;
};

/* Where the leading bytes of a value are, in order. With no pieces, no probe can read it. */
struct abi_place {
	bool by_reference; /* the piece is its address */
	unsigned count;
	struct abi_piece pieces[ABI_MAX_PIECES];
};

/* The registers and stack that a call's earlier arguments have taken. It starts as zeros. */
struct abi_call {
	bool is_variadic;
	unsigned integers;
	uint32_t floats; /* as each convention counts them */
	uint32_t stack;
};

struct abi {
	uint32_t soft_float_flag; /* an e_flags bit: all calls follow the variadic convention */
	uint8_t word_size;
	uint8_t long_double_size;
	bool has_extended_float; /* long double is x87's */
	bool result_shifts;	 /* a hidden result pointer takes the first argument register */
	bool clang_skips_empty_classes;	 /* where GCC gives one a register */
	bool has_unmarked_convention;	 /* GCC offers ms_abi too, which DWARF does not mark */
	bool has_usdt;			 /* libbpf can locate the arguments of a USDT probe */
	uint8_t dwarf_first_float;	 /* 0 if DWARF's numbers do not map one to one */
	const struct abi_code_ops *code; /* NULL where code is not inspected */

	/* Call it before place_argument(), since a hidden result pointer may take a register. */
	void (*place_result)(struct abi_call *call, const struct abi_type *type,
			     struct abi_place *place);
	void (*place_argument)(struct abi_call *call, const struct abi_type *type,
			       struct abi_place *place);
	/* Adds the register with this lower-case name to `place`. False if there is none. */
	bool (*place_register)(const char *name, struct abi_place *place);
	/* DWARF's number for a register of pt_regs that carries arguments. */
	unsigned (*dwarf_number)(unsigned number);
};

static inline struct abi_type abi_scalar(enum abi_class class, uint32_t size)
{
	return (struct abi_type){ .class = class, .size = size, .alignment = size };
}

static inline uint32_t abi_align(uint32_t value, uint32_t unit)
{
	return (value + unit - 1) / unit * unit;
}

/* Helpers for each CPU's implementation of struct abi. */
void abi_add_register(struct abi_place *place, enum value_source source, unsigned number,
		      unsigned skip, unsigned size);
void abi_add_stack(struct abi_call *call, struct abi_place *place, uint32_t size,
		   uint32_t alignment, unsigned word_size);
/* Returns how many floats of one size, up to four, make up the whole type (an HFA), or 0. */
unsigned abi_uniform_floats(const struct abi_type *type);
/* Whether `name` is `prefix` and a number below `limit`. */
bool abi_numbered_name(const char *name, const char *prefix, unsigned limit, unsigned *number);
