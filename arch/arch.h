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

/* What an instruction does with the stack pointer and an amount. Known on the Arm CPUs. */
enum stack_effect {
	STACK_KEPT,
	STACK_MOVED,
	STACK_FROM_FRAME_POINTER,
	STACK_INTO_FRAME_POINTER,
	STACK_LOST,
};

#define REFERENCE_GUESSED UINT8_MAX

struct instruction {
	uint64_t address;
	uint64_t target;	/* of a direct call or jump */
	uint64_t reference;	/* an address that it reads or computes, or 0 */
	struct operand operand; /* of an indirect call or jump; the pc is `address` */
	int32_t stack_amount;
	int16_t literal_distance; /* to data that it reads from among the code, or 0 */
	uint16_t condition;	  /* of a branch, or of a predicated instruction */
	uint8_t reference_age;	  /* how many instructions before it helped to make the reference */
	uint8_t stack_effect;	  /* enum stack_effect */
	uint8_t size;
	uint8_t kind; /* enum instruction_kind */
	uint8_t fit;  /* enum probe_fit */
	bool indirect;
	bool switch_jump;	 /* it has the shape of a jump through a table of labels */
	bool only_loads_address; /* so a refused call right after it can be probed here instead */
	bool only_unwinds;	 /* it restores registers from the stack, and changes no result */
	bool is_predicated; /* it is skipped, and so is a probe on it, unless its condition holds */
	bool does_nothing;  /* so if it is refused, the next instruction can be probed instead */
	bool changes_flags;
	bool changes_frame_pointer;
	bool changes_link; /* the link register may no longer hold the return address */
};

struct decoder;

struct arch_ops {
	const char *name;
	uint16_t elf_machine;
	uint8_t elf_class;
	uint8_t word_bytes;
	uint8_t stub_bytes; /* of an entry in the PLT */
	uint8_t stack_register;
	uint8_t frame_register;
	uint8_t link_register; /* REGISTER_NONE if a call pushes its return address */
	uint8_t pc_register;
	int entry_frame_offset; /* from the stack pointer to the frame address, at a function's
				   start */
	const uint8_t *dwarf_registers; /* our number for each DWARF register */
	unsigned dwarf_register_count;
	unsigned dwarf_stack_register;
	/* Only symbols tell code that can be probed from code that a probe corrupts. There is no
	 * call frame information to rely on either. */
	bool has_thumb;
	bool reads_jump_buffers; /* BPF can tell where a longjmp leads */
	uint32_t jump_slot_relocation;
	uint32_t got_relocation;
	uint32_t ifunc_relocation;
	uint32_t tls_relocation; /* of a descriptor that code calls through by default, or 0 */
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
	/* Optional. Where the linker's code at `address` sends a branch at `from`; 0 for other
	 * code.
	 */
	uint64_t (*follow_veneer)(const uint8_t *bytes, size_t size, uint64_t address,
				  uint64_t from);
	/* Optional. If these bytes are a retpoline, makes `transfer`, which leads there, into the
	 * indirect call, jump or return that it stands for.
	 */
	bool (*follow_retpoline)(const uint8_t *bytes, size_t size, struct instruction *transfer);
	/* Optional, for a C library whose way back from a signal handler has no CFI. */
	bool (*is_signal_return)(const uint8_t *bytes, size_t size);
};

/* NULL for a CPU that bputrace cannot trace. */
const struct arch_ops *arch_for_elf(unsigned elf_machine, unsigned elf_class);
/* The CPU that this program was built for. */
const struct arch_ops *arch_of_this_program(void);
