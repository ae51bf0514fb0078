/* One row of a call frame table, in a form that is quick to apply to a copy of a stack. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

#include "arch/arch.h"
#include "arch/common/unwind.h"

struct stack_memory {
	uint64_t address;
	const uint8_t *bytes;
	size_t size;
	unsigned word_bytes;
	uint64_t missed; /* the last address that was asked for in vain */
};

bool stack_memory_read(struct stack_memory *memory, uint64_t address, uint64_t *word);

struct frame_state {
	uint64_t pc;
	uint64_t registers[MAX_DWARF_REGISTERS]; /* by DWARF number */
	bool interrupted; /* the pc is that of the next instruction to run, not a return address */
	bool stack_pointer_is_guess;
};

enum unwind_step {
	STEP_FAILED,
	STEP_TO_CALLER,
	STEP_OUTERMOST,
};

struct unwind_rule;

/* For g_free(). NULL if `frame` is unusable. It points into the table that `frame` came from. */
struct unwind_rule *unwind_rule_new(Dwarf_Frame *frame, const struct arch_ops *arch);
/* For g_free(). The rule for Go code that has put `size` bytes on the stack. */
struct unwind_rule *unwind_rule_for_go(const struct arch_ops *arch, uint32_t size, bool interrupts);
/* Turns the state of a frame into that of its caller. */
enum unwind_step unwind_rule_apply(const struct unwind_rule *rule, struct stack_memory *memory,
				   struct frame_state *state);
