#include "arch/aarch64/ops.h"

#include <glib.h>

#include "arch/common/abi_code.h"

#define ARGUMENT_REGISTERS 8

static unsigned register_bit(unsigned reg)
{
	if (reg - ARM64_REG_X0 < ARGUMENT_REGISTERS)
		return 1U << (reg - ARM64_REG_X0);
	return reg - ARM64_REG_W0 < ARGUMENT_REGISTERS ? 1U << (reg - ARM64_REG_W0) : 0;
}

/* Sets the step's flow, and returns the index from which all operands are certainly read. */
static unsigned first_source(const cs_insn *instruction, struct abi_step *step)
{
	arm64_cc condition = instruction->detail->arm64.cc;

	switch (instruction->id) {
	case ARM64_INS_BL:
	case ARM64_INS_BLR:
		step->flow = FLOW_CALL;
		return 0;
	case ARM64_INS_B:
	case ARM64_INS_BR:
		step->flow = condition == ARM64_CC_INVALID ? FLOW_JUMP : FLOW_BRANCH;
		return 0;
	case ARM64_INS_CBZ:
	case ARM64_INS_CBNZ:
	case ARM64_INS_TBZ:
	case ARM64_INS_TBNZ:
		step->flow = FLOW_BRANCH;
		return 0;
	case ARM64_INS_RET:
	case ARM64_INS_BRK:
	case ARM64_INS_SVC:
		step->flow = FLOW_STOP;
		return 0;
	case ARM64_INS_CMP:
	case ARM64_INS_TST:
	case ARM64_INS_STR:
	case ARM64_INS_STRB:
	case ARM64_INS_STRH:
	case ARM64_INS_STUR:
	case ARM64_INS_STP:
		return 0;
	case ARM64_INS_MOV:
	case ARM64_INS_ADD:
	case ARM64_INS_SUB:
	case ARM64_INS_AND:
	case ARM64_INS_MUL:
	case ARM64_INS_LSL:
	case ARM64_INS_SXTW:
		return 1;
	default:
		return UINT_MAX;
	}
}

static void describe(const cs_insn *instruction, struct abi_step *step)
{
	const cs_arm64 *detail = &instruction->detail->arm64;
	unsigned first = first_source(instruction, step);

	for (unsigned i = 0; i < detail->op_count; i++) {
		const cs_arm64_op *operand = &detail->operands[i];

		if (operand->type == ARM64_OP_MEM) {
			step->read |=
				register_bit(operand->mem.base) | register_bit(operand->mem.index);
		} else if (operand->type == ARM64_OP_REG) {
			step->mentioned |= register_bit(operand->reg);
			step->read |= i >= first ? register_bit(operand->reg) : 0;
		} else if (operand->type == ARM64_OP_IMM && step->flow != FLOW_ON) {
			step->target = operand->imm;
		}
	}
	step->mentioned |= step->read;
}

const struct abi_code_ops abi_code_aarch64 = {
	.arch = CS_ARCH_ARM64,
	.mode = CS_MODE_LITTLE_ENDIAN,
	.describe = describe,
};
