/* What the planner and the unwinder need to know about a CPU. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "schema/probe.h"

enum instruction_kind {
	INSTRUCTION_PLAIN,
	INSTRUCTION_PADDING,
	INSTRUCTION_SLOW, /* it may take long, so no probe slides across it */
	INSTRUCTION_CALL,
	INSTRUCTION_JUMP,
	INSTRUCTION_BRANCH, /* a conditional jump */
	INSTRUCTION_RETURN,
	INSTRUCTION_TRAP,
};

/* How the kernel gets past the instruction once a probe has replaced it. */
enum probe_fit {
	FIT_REFUSED, /* or not known to be accepted */
	FIT_STEPPED,
	FIT_EMULATED,
};

struct instruction {
	uint64_t address;
	uint64_t target;	/* of a direct call or jump */
	uint64_t reference;	/* an address that it reads or computes, or 0 */
	struct operand operand; /* of an indirect call or jump; the pc is `address` */
	uint8_t size;
	uint8_t kind;	   /* enum instruction_kind */
	uint8_t fit;	   /* enum probe_fit */
	uint8_t condition; /* of a branch */
	bool indirect;
	bool switch_jump;	 /* it has the shape of a jump through a table of labels */
	bool only_loads_address; /* so a refused call right after it can be probed here instead */
};

struct decoder;

struct arch_ops {
	const char *name;
	uint16_t elf_machine;
	uint8_t elf_class;
	uint8_t stack_register;
	uint8_t pc_register;
	int entry_frame_offset; /* from the stack pointer to the frame address, at a function's
				   start */
	const uint8_t *dwarf_registers; /* our number for each DWARF register */
	unsigned dwarf_register_count;
	unsigned dwarf_stack_register;
	uint32_t jump_slot_relocation;
	uint32_t got_relocation;
	uint32_t ifunc_relocation;
	/* What a hit costs a real program in a virtual machine: twice what it costs a tight loop.
	 */
	unsigned emulated_hit_ns;
	unsigned stepped_hit_ns;

	struct decoder *(*decoder_new)(void);
	void (*decoder_free)(struct decoder *decoder);
	/* False if the bytes are no instruction. Feed a function's instructions in order. */
	bool (*decode)(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
		       struct instruction *out);
	/* Reports every address that these bytes might name if they were code, and more. */
	void (*guess_references)(const uint8_t *bytes, size_t size, uint64_t address,
				 void (*found)(void *context, uint64_t from, uint64_t to),
				 void *context);
	/* Reports the return address and target of whatever looks like a direct call. */
	void (*guess_calls)(const uint8_t *bytes, size_t size, uint64_t address,
			    void (*found)(void *context, uint64_t return_address, uint64_t target),
			    void *context);
};

/* NULL for a CPU that bputrace cannot trace. */
const struct arch_ops *arch_for_elf(unsigned elf_machine, unsigned elf_class);
