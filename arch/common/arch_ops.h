/* The table that each CPU fills in, and the decoded instructions that the planner works on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "schema/probe.h"

enum instruction_kind {
	INSTRUCTION_PLAIN,
	INSTRUCTION_PADDING,
	INSTRUCTION_SLOW, /* it may take long, so a probe is never moved across it */
	INSTRUCTION_CALL,
	INSTRUCTION_JUMP,
	INSTRUCTION_BRANCH, /* a conditional jump */
	INSTRUCTION_RETURN,
	INSTRUCTION_TRAP,
};

/* How the kernel gets past the instruction once a probe has replaced it. */
enum probe_fit {
	FIT_REFUSED, /* the kernel refuses it, or is not known to accept it */
	FIT_STEPPED,
	FIT_EMULATED,
};

/*
 * How an instruction uses `stack_amount` to set the stack or frame pointer. Only on the Arm CPUs.
 */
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
	uint8_t reference_age;	  /* how many instructions back the reference began to be built */
	uint8_t stack_effect;	  /* enum stack_effect */
	uint8_t size;
	uint8_t relative_at; /* the offset of a displacement of data from the pc, or 0 */
	uint8_t kind;	     /* enum instruction_kind */
	uint8_t fit;	     /* enum probe_fit */
	bool indirect;
	bool switch_jump;	 /* it has the shape of a jump through a table of labels */
	bool only_loads_address; /* so a refused call right after it can be probed here instead */
	bool only_unwinds;	 /* it restores registers from the stack, and changes no result */
	bool is_predicated;	 /* it and any probe on it are skipped unless its condition holds */
	bool does_nothing; /* so if it is refused, the next instruction can be probed instead */
	bool is_movable;   /* a stub can run it in its place */
	bool may_fault;	   /* on a bad pointer, or a division by zero */
	bool changes_flags;
	bool changes_frame_pointer;
	bool changes_link; /* the link register may no longer hold the return address */
};

struct abi;
struct decoder;
struct stub_ops;
struct unwind_ops;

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
	int entry_frame_offset;		/* CFA minus stack pointer, at a function's start */
	const uint8_t *dwarf_registers; /* the index in pt_regs of each DWARF register */
	unsigned dwarf_register_count;
	unsigned dwarf_stack_register;
	/*
	 * Only symbols tell ARM code from Thumb code, which a probe corrupts. There is no call
	 * frame information to rely on either.
	 */
	bool has_thumb;
	bool reads_jump_buffers; /* BPF can tell where a longjmp leads */
	uint32_t jump_slot_relocation;
	uint32_t got_relocation;
	uint32_t ifunc_relocation;
	/* of a TLS descriptor, if code calls through those by default; or 0 */
	uint32_t tls_relocation;
	/* The cost of a hit to a real program in a virtual machine: twice that in a tight loop. */
	unsigned emulated_hit_ns;
	unsigned stepped_hit_ns;
	const struct abi *abi;
	const struct unwind_ops *unwind;
	const struct stub_ops *stubs; /* NULL if its code is never patched */

	struct decoder *(*decoder_new)(void);
	void (*decoder_free)(struct decoder *decoder);
	/*
	 * Returns false if the bytes are no instruction. Pass a function's instructions in order.
	 */
	bool (*decode)(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
		       struct instruction *out);
	/* Reports every address that these bytes might refer to as code, with false positives. */
	void (*guess_references)(const uint8_t *bytes, size_t size, uint64_t address,
				 void (*found)(void *context, uint64_t from, uint64_t to),
				 void *context);
	/* Reports the return address and target of whatever looks like a direct call. */
	void (*guess_calls)(const uint8_t *bytes, size_t size, uint64_t address,
			    void (*found)(void *context, uint64_t return_address, uint64_t target),
			    void *context);
	/*
	 * Optional. If the code at `address` is a linker's veneer, returns where it sends a branch
	 * at `from`. Otherwise returns 0.
	 */
	uint64_t (*follow_veneer)(const uint8_t *bytes, size_t size, uint64_t address,
				  uint64_t from);
	/*
	 * Optional. `transfer` leads to these bytes. If they are a retpoline, turns it into the
	 * indirect call, jump or return that the retpoline stands for.
	 */
	bool (*follow_retpoline)(const uint8_t *bytes, size_t size, struct instruction *transfer);
	/* Optional. Recognises a sigreturn trampoline, for a C library that gives it no CFI. */
	bool (*is_signal_return)(const uint8_t *bytes, size_t size);
};
