#include "arch/x86_64/ops.h"

#include <glib.h>

#include "arch/common/abi_code.h"

#define RESULT_BIT (1U << 6)

static const uint8_t register_bits[X86_REG_ENDING] = {
	[X86_REG_RDI] = 1,	    [X86_REG_EDI] = 1,	       [X86_REG_DI] = 1,
	[X86_REG_DIL] = 1,	    [X86_REG_RSI] = 2,	       [X86_REG_ESI] = 2,
	[X86_REG_SI] = 2,	    [X86_REG_SIL] = 2,	       [X86_REG_RDX] = 4,
	[X86_REG_EDX] = 4,	    [X86_REG_DX] = 4,	       [X86_REG_DL] = 4,
	[X86_REG_DH] = 4,	    [X86_REG_RCX] = 8,	       [X86_REG_ECX] = 8,
	[X86_REG_CX] = 8,	    [X86_REG_CL] = 8,	       [X86_REG_CH] = 8,
	[X86_REG_R8] = 16,	    [X86_REG_R8D] = 16,	       [X86_REG_R8W] = 16,
	[X86_REG_R8B] = 16,	    [X86_REG_R9] = 32,	       [X86_REG_R9D] = 32,
	[X86_REG_R9W] = 32,	    [X86_REG_R9B] = 32,	       [X86_REG_RAX] = RESULT_BIT,
	[X86_REG_EAX] = RESULT_BIT, [X86_REG_AX] = RESULT_BIT, [X86_REG_AL] = RESULT_BIT,
	[X86_REG_AH] = RESULT_BIT,
};

static enum abi_flow flow_of(const cs_insn *instruction)
{
	switch (instruction->id) {
	case X86_INS_CALL:
		return FLOW_CALL;
	case X86_INS_JMP:
		return FLOW_JUMP;
	case X86_INS_RET:
		return FLOW_RETURN;
	case X86_INS_UD2:
	case X86_INS_INT3:
	case X86_INS_HLT:
	case X86_INS_SYSCALL:
	case X86_INS_CPUID:
		return FLOW_STOP;
	default:
		return memchr(instruction->detail->groups, X86_GRP_JUMP,
			      instruction->detail->groups_count)
			       ? FLOW_BRANCH
			       : FLOW_ON;
	}
}

/* A saved copy of a pointer lies in the frame, which one of three registers addresses. */
static bool is_field(const cs_x86_op *operand)
{
	return operand->type == X86_OP_MEM && operand->mem.base != X86_REG_RSP &&
	       operand->mem.base != X86_REG_RBP && operand->mem.base != X86_REG_RBX &&
	       operand->mem.disp >= 0;
}

/* Whether what it writes to a register cannot be a pointer that the function was given. */
static bool writes_other(const cs_insn *instruction)
{
	const cs_x86_op *operands = instruction->detail->x86.operands;
	x86_reg base = operands[1].type == X86_OP_MEM ? operands[1].mem.base : X86_REG_INVALID;

	if (operands[0].size < 8 || instruction->id == X86_INS_MOVSXD ||
	    instruction->id == X86_INS_MOVSX || instruction->id == X86_INS_IMUL)
		return true;
	if (instruction->id == X86_INS_LEA)
		return base == X86_REG_RIP || base == X86_REG_RSP;
	return (instruction->id == X86_INS_MOV || instruction->id == X86_INS_MOVABS) &&
	       (operands[1].type == X86_OP_IMM || is_field(&operands[1]));
}

/* Adding a number or a field to something other than that pointer does not make it the pointer. */
static bool only_adjusts(const cs_insn *instruction)
{
	const cs_x86_op *source = &instruction->detail->x86.operands[1];

	return (instruction->id == X86_INS_ADD || instruction->id == X86_INS_SUB) &&
	       (source->type == X86_OP_IMM || is_field(source));
}

static void describe(const cs_insn *instruction, struct abi_step *step)
{
	const cs_detail *detail = instruction->detail;
	const cs_x86_op *operands = detail->x86.operands;
	unsigned id = instruction->id, first = 0, implicit = 0;
	bool compares = id == X86_INS_CMP || id == X86_INS_TEST || id == X86_INS_BT;

	step->flow = flow_of(instruction);
	/* A push may only be aligning the stack. */
	if (id == X86_INS_NOP || id == X86_INS_PUSH)
		return;
	if (step->flow != FLOW_ON && detail->x86.op_count && operands[0].type == X86_OP_IMM)
		step->target = operands[0].imm;
	for (unsigned i = 0; i < detail->x86.op_count; i++) {
		const cs_x86_op *operand = &operands[i];

		if (operand->type == X86_OP_MEM)
			step->read |= register_bits[operand->mem.base] |
				      register_bits[operand->mem.index];
		else if (operand->type != X86_OP_REG)
			continue;
		else if (i == 0 && !compares && step->flow == FLOW_ON)
			first = register_bits[operand->reg];
		else if (id == X86_INS_XCHG || id == X86_INS_XADD || id == X86_INS_MULX)
			implicit |= register_bits[operand->reg];
		/* xor, sub and sbb of a register with itself do not depend on it. */
		else if (register_bits[operand->reg] != first)
			step->read |= register_bits[operand->reg];
	}
	for (unsigned i = 0; i < detail->regs_write_count; i++)
		implicit |= register_bits[detail->regs_write[i]];
	if (id == X86_INS_CMPXCHG)
		implicit |= RESULT_BIT;
	step->replaced = first && writes_other(instruction) ? first : 0;
	step->restored = ((only_adjusts(instruction) ? 0 : first) | implicit) & ~step->replaced;
	step->mentioned = step->read | first | implicit;
	step->read &= ~RESULT_BIT;
	if ((step->replaced | step->restored) & RESULT_BIT)
		step->result =
			step->replaced & RESULT_BIT ? RESULT_IS_OTHER : RESULT_MAY_BE_POINTER;
}

static bool may_jump_to(const uint8_t *bytes, size_t size, uint64_t address, uint64_t target)
{
	for (size_t i = 1; i < size; i++) {
		uint8_t opcode = bytes[i - 1];
		int32_t distance;

		if ((opcode == 0xeb || opcode >> 4 == 0x7) &&
		    address + i + 1 + (int8_t)bytes[i] == target)
			return true;
		if ((opcode != 0xe9 && opcode >> 4 != 0x8) || i + sizeof(distance) > size)
			continue;
		memcpy(&distance, bytes + i, sizeof(distance));
		if (address + i + sizeof(distance) + distance == target)
			return true;
	}
	return false;
}

const struct abi_code_ops abi_code_x86_64 = {
	.arch = CS_ARCH_X86,
	.mode = CS_MODE_64,
	.returns_hidden_pointer = true,
	.describe = describe,
	.may_jump_to = may_jump_to,
};
