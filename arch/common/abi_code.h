/* Describes an instruction's use of argument registers, for signatures that a name leaves open. */
#pragma once

#include <capstone/capstone.h>
#include <stdbool.h>

/* In these sets, bit N is the Nth integer argument register. */
#define ABI_FIRST_ARGUMENT 1U

enum abi_flow {
	FLOW_ON,
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_BRANCH,
	FLOW_RETURN,
	FLOW_STOP,
};

/* What an instruction leaves in the register that hands back a hidden result pointer. */
enum abi_result_write {
	RESULT_KEPT,
	RESULT_MAY_BE_POINTER,
	RESULT_IS_OTHER,
};

struct abi_step {
	enum abi_flow flow;
	uint64_t target;    /* 0 if indirect */
	unsigned read;	    /* registers whose value it certainly uses */
	unsigned mentioned; /* the registers in `read`, and all that it may change */
	unsigned replaced;  /* certainly set to something other than the hidden pointer */
	unsigned restored;  /* perhaps set to the hidden pointer */
	enum abi_result_write result;
};

struct abi_code_ops {
	cs_arch arch;
	cs_mode mode;
	bool returns_hidden_pointer;
	void (*describe)(const cs_insn *instruction, struct abi_step *step);
	/* Whether any of these bytes might be a jump to `target`. */
	bool (*may_jump_to)(const uint8_t *bytes, size_t size, uint64_t address, uint64_t target);
};
