#include "arch/x86_64/ops.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <glib.h>
#include <string.h>

#include "arch/x86_64/memo.h"
#include "arch/x86_64/opcodes.h"
#include "arch/x86_64/registers.h"
#include "arch/x86_64/vector.h"

#define PREFIX_NOTRACK 0x3e
#define PREFIX_REP 0xf3
#define REX_B 0x41
#define REX_R 0x04
#define REGISTER_UNREADABLE 0xfe

struct decoder {
	csh handle;
	cs_insn *insn;
	struct memo *memo;
	x86_reg last_sum; /* what the previous instruction added two registers into */
};

struct encoding {
	const uint8_t *opcode;
	bool prefixed; /* by more than REX */
	uint8_t rex;
	bool rep;
	bool operand_size;
	bool notrack;
	bool refused_prefix;
};

static struct decoder *decoder_new(void)
{
	struct decoder *decoder = g_new0(struct decoder, 1);

	if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder->handle) != CS_ERR_OK)
		g_error("capstone was built without x86");
	cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
	decoder->insn = cs_malloc(decoder->handle);
	decoder->memo = memo_new();
	return decoder;
}

static void decoder_free(struct decoder *decoder)
{
	memo_free(decoder->memo);
	cs_free(decoder->insn, 1);
	cs_close(&decoder->handle);
	g_free(decoder);
}

static uint8_t register_number(x86_reg reg)
{
	switch (reg) {
	case X86_REG_INVALID:
		return REGISTER_NONE;
	case X86_REG_RAX:
		return X86_64_RAX;
	case X86_REG_RBX:
		return X86_64_RBX;
	case X86_REG_RCX:
		return X86_64_RCX;
	case X86_REG_RDX:
		return X86_64_RDX;
	case X86_REG_RSI:
		return X86_64_RSI;
	case X86_REG_RDI:
		return X86_64_RDI;
	case X86_REG_RBP:
		return X86_64_RBP;
	case X86_REG_RSP:
		return X86_64_RSP;
	case X86_REG_RIP:
		return X86_64_RIP;
	case X86_REG_R8 ... X86_REG_R11:
		return X86_64_R8 - (reg - X86_REG_R8);
	case X86_REG_R12 ... X86_REG_R15:
		return X86_64_R12 - (reg - X86_REG_R12);
	default:
		return REGISTER_UNREADABLE;
	}
}

static struct encoding read_prefixes(const uint8_t *bytes, size_t size)
{
	static const uint8_t accepted[] = {
		0x64, 0x65, PREFIX_OPERAND_SIZE, 0x67, 0xf2, PREFIX_REP
	};
	/* lock, and the ES, CS, SS and DS segments */
	static const uint8_t refused[] = { 0xf0, 0x26, 0x2e, 0x36, PREFIX_NOTRACK };
	struct encoding encoding = { .opcode = bytes };

	for (; encoding.opcode < bytes + size - 1; encoding.opcode++) {
		uint8_t byte = *encoding.opcode;

		if ((byte & 0xf0) == 0x40) {
			encoding.rex |= byte;
			continue;
		}
		if (memchr(refused, byte, sizeof(refused)))
			encoding.refused_prefix = true;
		else if (!memchr(accepted, byte, sizeof(accepted)))
			break;
		encoding.prefixed = true;
		encoding.operand_size |= byte == PREFIX_OPERAND_SIZE;
		encoding.rep |= byte == PREFIX_REP;
		encoding.notrack |= byte == PREFIX_NOTRACK;
	}
	return encoding;
}

static enum probe_fit fit_of_escaped(const struct encoding *encoding)
{
	switch (encoding->opcode[1]) {
	case 0x80 ... 0x8f: /* jcc */
		return encoding->operand_size ? FIT_REFUSED : FIT_EMULATED;
	case 0x10 ... 0x17: /* SSE moves */
	case 0x1e ... 0x1f: /* endbr64, nop */
	case 0x28 ... 0x2f: /* SSE moves, conversions and comparisons */
	case 0x40 ... 0x4f: /* cmov */
	case 0x51 ... 0x6f: /* SSE arithmetic */
	case 0x7e ... 0x7f:
	case 0x90 ... 0x9f: /* setcc */
	case 0xaf:
	case 0xb6 ... 0xb7:
	case 0xbe ... 0xbf:
	case 0xd6:
	case 0xef:
		return FIT_STEPPED;
	default:
		return FIT_REFUSED;
	}
}

static bool is_one_byte_nop(const struct encoding *encoding)
{
	return encoding->opcode[0] == OPCODE_NOP && !encoding->rep &&
	       (encoding->rex & REX_B) != REX_B;
}

/* One refused instruction fails a whole link, so this lists only what every kernel accepts. */
static enum probe_fit fit_of(const struct encoding *encoding)
{
	uint8_t opcode = encoding->opcode[0];

	if (encoding->refused_prefix)
		return FIT_REFUSED;
	switch (opcode) {
	case OPCODE_ESCAPE:
		return fit_of_escaped(encoding);
	case 0x70 ... 0x7f: /* jcc, call, jmp */
	case 0xe8 ... 0xe9:
	case 0xeb:
		return encoding->operand_size ? FIT_REFUSED : FIT_EMULATED;
	case 0x50 ... 0x57: /* push */
		return encoding->prefixed || (encoding->rex && encoding->rex != REX_B)
			       ? FIT_STEPPED
			       : FIT_EMULATED;
	case OPCODE_NOP:
		/* Older kernels skip this opcode even as xchg %rax,%r8 or as pause. */
		return is_one_byte_nop(encoding) ? FIT_EMULATED : FIT_REFUSED;
	case 0x58 ... 0x5f: /* pop */
	case 0x63:
	case 0x68 ... 0x6b:
	case 0x80 ... 0x81:
	case 0x83 ... 0x8b: /* arithmetic, test, mov */
	case 0x8d:
	case 0x98 ... 0x99:
	case 0xa8 ... 0xa9:
	case 0xb0 ... 0xc3: /* mov, shifts, ret */
	case 0xc9:
	case 0xd0 ... 0xd3:
	case 0xf6 ... 0xf7:
	case 0xfe ... 0xff:
		return FIT_STEPPED;
	case 0xc6 ... 0xc7: /* mov, but not xabort and xbegin */
		return encoding->opcode[1] == 0xf8 ? FIT_REFUSED : FIT_STEPPED;
	default: /* add, or, adc, sbb, and, sub, xor, cmp */
		return opcode < 0x40 && (opcode & 7) < 6 ? FIT_STEPPED : FIT_REFUSED;
	}
}

static enum instruction_kind kind_of(const cs_insn *insn, const struct encoding *encoding)
{
	uint8_t opcode = encoding->opcode[0];

	switch (insn->id) {
	case X86_INS_CALL:
		return INSTRUCTION_CALL;
	case X86_INS_JMP:
		return INSTRUCTION_JUMP;
	case X86_INS_RET:
		return INSTRUCTION_RETURN;
	case X86_INS_NOP:
		return INSTRUCTION_PADDING;
	case X86_INS_XBEGIN:
		return INSTRUCTION_BRANCH;
	case X86_INS_UD2:
	case X86_INS_HLT:
	case X86_INS_INT3:
		return INSTRUCTION_TRAP;
	case X86_INS_SYSCALL:
	case X86_INS_PAUSE:
	case X86_INS_CPUID:
	case X86_INS_INT:
		return INSTRUCTION_SLOW;
	default:
		break;
	}
	if ((opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0 ||
	    (opcode == OPCODE_ESCAPE && (encoding->opcode[1] & 0xf0) == 0x80))
		return INSTRUCTION_BRANCH;
	/* rep movs, cmps, stos, lods and scas */
	return encoding->prefixed && opcode >= 0xa4 && opcode <= 0xaf ? INSTRUCTION_SLOW
								      : INSTRUCTION_PLAIN;
}

static void read_indirect_operand(const cs_x86_op *source, struct instruction *out)
{
	struct operand *operand = &out->operand;

	out->indirect = true;
	if (source->type == X86_OP_REG) {
		*operand = (struct operand){ .base = register_number(source->reg),
					     .index = REGISTER_NONE };
		return;
	}
	*operand = (struct operand){
		.base = register_number(source->mem.base),
		.index = register_number(source->mem.index),
		.shift = g_bit_nth_lsf(source->mem.scale, -1),
		.in_memory = true,
		.displacement =
			source->mem.disp + (source->mem.base == X86_REG_RIP ? out->size : 0),
	};
	if (source->mem.segment == X86_REG_FS || source->mem.segment == X86_REG_GS ||
	    operand->base == REGISTER_UNREADABLE || operand->index == REGISTER_UNREADABLE)
		out->fit = FIT_REFUSED;
}

static void read_transfer(const struct decoder *decoder, const struct encoding *encoding,
			  struct instruction *out)
{
	const cs_x86_op *source = &decoder->insn->detail->x86.operands[0];

	if (out->kind == INSTRUCTION_BRANCH)
		out->condition = encoding->opcode[encoding->opcode[0] == OPCODE_ESCAPE] & 0xf;
	if (source->type == X86_OP_IMM) {
		out->target = source->imm;
		return;
	}
	read_indirect_operand(source, out);
	/* Position-independent tables hold offsets, which are added to the table's address. */
	out->switch_jump = out->kind == INSTRUCTION_JUMP &&
			   (encoding->notrack ||
			    (source->type == X86_OP_REG && source->reg == decoder->last_sum));
}

/* Sets the reference, and returns where it comes from. */
static enum reference_source find_reference(const cs_insn *insn, struct instruction *out)
{
	const cs_x86 *x86 = &insn->detail->x86;
	enum reference_source source = REFERS_TO_NOTHING;
	unsigned constant_bytes = x86->encoding.imm_size;

	for (const cs_x86_op *op = x86->operands; op < x86->operands + x86->op_count; op++) {
		/*
		 * If it stores a constant, that is likelier to be a function's address than the
		 * destination.
		 */
		if (op->type == X86_OP_IMM &&
		    (insn->id == X86_INS_MOV || insn->id == X86_INS_MOVABS ||
		     insn->id == X86_INS_PUSH)) {
			out->reference = constant_bytes == sizeof(uint64_t)   ? (uint64_t)op->imm
					 : constant_bytes == sizeof(uint32_t) ? (uint32_t)op->imm
									      : 0;
			return constant_bytes < sizeof(uint32_t) ? REFERS_TO_NOTHING
								 : REFERS_BY_IMMEDIATE;
		}
		if (op->type == X86_OP_MEM && op->mem.base == X86_REG_RIP) {
			out->reference = insn->address + insn->size + op->mem.disp;
			source = REFERS_FROM_PC;
		} else if (op->type == X86_OP_MEM && op->mem.base == X86_REG_INVALID) {
			out->reference = op->mem.disp;
			source = REFERS_BY_DISPLACEMENT;
		}
	}
	return source;
}

/* Whether the kernel's insn_is_nop() accepts it. decode() adds the jumps that it accepts. */
static bool does_nothing(const cs_insn *insn, const struct encoding *encoding)
{
	const cs_x86_op *to = &insn->detail->x86.operands[0], *from = to + 1;

	switch (insn->id) {
	case X86_INS_MOV:
		return to->type == X86_OP_REG && from->type == X86_OP_REG && to->size == 8 &&
		       to->reg == from->reg;
	case X86_INS_LEA:
		return to->size == 8 && to->reg == from->mem.base && !from->mem.disp &&
		       (from->mem.index == X86_REG_INVALID || from->mem.index == X86_REG_RIZ);
	default:
		return is_one_byte_nop(encoding) ||
		       (encoding->opcode[0] == OPCODE_ESCAPE && encoding->opcode[1] == 0x1f);
	}
}

/* The stack, the program's own data and thread-local storage are taken to be there. */
static bool may_fault(const cs_insn *insn, bool frame_is_there)
{
	const cs_x86 *x86 = &insn->detail->x86;

	if (insn->id == X86_INS_LEA || insn->id == X86_INS_NOP)
		return false;
	for (const cs_x86_op *op = x86->operands; op < x86->operands + x86->op_count; op++) {
		if (op->type == X86_OP_MEM && op->mem.segment != X86_REG_FS &&
		    (op->mem.index != X86_REG_INVALID ||
		     !(op->mem.base == X86_REG_RSP || op->mem.base == X86_REG_RIP ||
		       (op->mem.base == X86_REG_RBP && frame_is_there))))
			return true;
	}
	return insn->id == X86_INS_DIV || insn->id == X86_INS_IDIV;
}

static bool is_movable(const struct encoding *encoding, const struct instruction *instruction)
{
	uint8_t opcode = encoding->opcode[0];

	switch (instruction->kind) {
	case INSTRUCTION_PADDING:
		return true;
	case INSTRUCTION_CALL:
		/* A stub pushes the return address before it reads the operand. */
		return instruction->indirect ? instruction->operand.base != X86_64_RSP
					     : !encoding->operand_size || encoding->rex;
	case INSTRUCTION_JUMP:
		return !encoding->operand_size;
	case INSTRUCTION_PLAIN:
	case INSTRUCTION_BRANCH:
	case INSTRUCTION_RETURN:
		return instruction->fit != FIT_REFUSED || opcode == PREFIX_VEX2 ||
		       opcode == PREFIX_VEX3;
	default:
		return false;
	}
}

/* Capstone's offset of a displacement is not always right, so it is checked against the bytes. */
static void find_relative_operand(const cs_insn *insn, struct instruction *out)
{
	const cs_x86 *x86 = &insn->detail->x86;
	unsigned at = x86->encoding.disp_offset;

	for (const cs_x86_op *op = x86->operands; op < x86->operands + x86->op_count; op++) {
		if (op->type != X86_OP_MEM ||
		    (op->mem.base != X86_REG_RIP && op->mem.base != X86_REG_EIP))
			continue;
		out->relative_at = at;
		out->is_movable &=
			op->mem.base == X86_REG_RIP && at && at + sizeof(int32_t) <= insn->size &&
			(insn->bytes[at - 1] & 0xc7) == 0x05 &&
			memcmp(insn->bytes + at, &(int32_t){ op->mem.disp }, sizeof(int32_t)) == 0;
	}
}

/* Finds where the instruction's numbers start. Returns false if its meaning may depend on them. */
static bool find_numbers(const cs_insn *insn, const struct encoding *encoding, struct shape *shape)
{
	const cs_x86 *x86 = &insn->detail->x86;
	const cs_x86_op *to = &x86->operands[0];
	unsigned at = x86->encoding.modrm_offset;
	uint8_t opcode = encoding->opcode[0];

	if (!at) {
		shape->key_bytes =
			encoding->opcode - insn->bytes + (opcode == OPCODE_ESCAPE ? 2 : 1);
		shape->displacement_bytes =
			shape->instruction.target ? insn->size - shape->key_bytes : 0;
		return opcode != PREFIX_VEX2 && opcode != PREFIX_VEX3 && (opcode & 0xfc) != 0xa0 &&
		       shape->displacement_bytes != sizeof(uint16_t);
	}
	unsigned mod = insn->bytes[at] >> 6, base = insn->bytes[at] & 7;

	if (mod != 3 && base == 4)
		base = insn->bytes[++at] & 7;
	shape->key_bytes = at + 1;
	shape->displacement_bytes = mod == 1 ? 1 : mod == 2 || (mod == 0 && base == 5) ? 4 : 0;
	/* xbegin has its distance there, 3DNow! its opcode, and a lea by 0 is a NOP. */
	return !shape->instruction.target &&
	       !(opcode == OPCODE_ESCAPE && encoding->opcode[1] == 0x0f) &&
	       !(insn->id == X86_INS_LEA && to->reg == to[1].mem.base);
}

static void remember(struct decoder *decoder, const struct encoding *encoding,
		     const struct instruction *instruction, enum reference_source reference)
{
	const cs_insn *insn = decoder->insn;
	struct shape shape = { *instruction, decoder->last_sum, .reference = reference,
			       .is_in_frame = may_fault(insn, false) != may_fault(insn, true) };

	/* Whether a jump through a register is a switch depends on the instruction before it. */
	if (instruction->kind == INSTRUCTION_JUMP &&
	    insn->detail->x86.operands[0].type == X86_OP_REG)
		return;
	/* It is then known by all its bytes. */
	if (!find_numbers(insn, encoding, &shape)) {
		if (instruction->target || reference)
			return;
		shape = (struct shape){ *instruction, decoder->last_sum, .key_bytes = insn->size };
	}
	memo_store(decoder->memo, insn->bytes, &shape);
}

static bool decode_afresh(struct decoder *decoder, const uint8_t *bytes, size_t size,
			  uint64_t address, struct instruction *out)
{
	const cs_insn *insn = decoder->insn;

	if (!cs_disasm_iter(decoder->handle, &bytes, &size, &address, decoder->insn))
		return false;
	const cs_x86_op *operands = insn->detail->x86.operands;
	struct encoding encoding = read_prefixes(insn->bytes, insn->size);

	*out = (struct instruction){
		.address = insn->address,
		.size = insn->size,
		.kind = kind_of(insn, &encoding),
		.fit = fit_of(&encoding),
		.condition = CONDITION_ALWAYS,
		.only_loads_address = insn->id == X86_INS_LEA && operands[0].reg != X86_REG_RSP,
		.does_nothing = does_nothing(insn, &encoding),
		.may_fault = may_fault(insn, insn->detail->x86.disp < 0),
	};
	if (out->kind == INSTRUCTION_CALL || out->kind == INSTRUCTION_JUMP ||
	    out->kind == INSTRUCTION_BRANCH)
		read_transfer(decoder, &encoding, out);
	out->is_movable = is_movable(&encoding, out);
	find_relative_operand(insn, out);
	decoder->last_sum = insn->id == X86_INS_ADD && operands[0].type == X86_OP_REG &&
					    operands[1].type == X86_OP_REG
				    ? operands[0].reg
				    : X86_REG_INVALID;
	enum reference_source reference = find_reference(insn, out);

	remember(decoder, &encoding, out, reference);
	return true;
}

static bool decode_or_recall(struct decoder *decoder, const uint8_t *bytes, size_t size,
			     uint64_t address, struct instruction *out)
{
	const struct shape *known = memo_recall(decoder->memo, bytes, size, address, out);

	if (known) {
		decoder->last_sum = known->sum;
		return true;
	}
	/* Capstone gets the length of some EVEX instructions wrong, so it is not asked. */
	if (size && *bytes != PREFIX_EVEX && decode_afresh(decoder, bytes, size, address, out))
		return true;
	decoder->last_sum = X86_REG_INVALID;
	return size && vector_decode(bytes, size, address, out);
}

/*
 * From Linux 6.18 on, a probed NOP of five bytes becomes a call. That overwrites the red zone, and
 * leads to a page that a forked child lacks. Later kernels rewrite a NOP of ten bytes instead.
 */
static bool decode(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
		   struct instruction *out)
{
	if (!decode_or_recall(decoder, bytes, size, address, out))
		return false;
	/* To the kernel, a jump to the next instruction is a NOP too. */
	out->does_nothing |= out->kind == INSTRUCTION_JUMP && out->size == CALL_BYTES &&
			     out->target == address + CALL_BYTES;
	if (out->does_nothing && (out->size == CALL_BYTES || out->size == 2 * CALL_BYTES))
		out->fit = FIT_REFUSED;
	return true;
}

static void guess_references(const uint8_t *bytes, size_t size, uint64_t address,
			     void (*found)(void *, uint64_t, uint64_t), void *context)
{
	for (size_t at = 0; at + sizeof(int32_t) <= size; at++) {
		int32_t value;

		memcpy(&value, bytes + at, sizeof(value));
		/* The zeros that end a long nop would name the function after it. */
		if (!value &&
		    !(at && (bytes[at - 1] == OPCODE_CALL || bytes[at - 1] == OPCODE_JUMP)))
			continue;
		found(context, address + at, address + at + sizeof(value) + value);
		found(context, address + at, (uint32_t)value);
	}
}

static void guess_calls(const uint8_t *bytes, size_t size, uint64_t address,
			void (*found)(void *, uint64_t, uint64_t), void *context)
{
	const uint8_t *end = bytes + size;
	int32_t distance;

	for (const uint8_t *at = bytes; (at = memchr(at, OPCODE_CALL, end - at)) &&
					(size_t)(end - ++at) >= sizeof(distance);) {
		uint64_t return_address = address + (at - bytes) + sizeof(distance);

		memcpy(&distance, at, sizeof(distance));
		found(context, return_address, return_address + distance);
	}
}

static const uint8_t dwarf_registers[] = {
	X86_64_RAX, X86_64_RDX, X86_64_RCX, X86_64_RBX, X86_64_RSI, X86_64_RDI,
	X86_64_RBP, X86_64_RSP, X86_64_R8,  X86_64_R9,	X86_64_R10, X86_64_R11,
	X86_64_R12, X86_64_R13, X86_64_R14, X86_64_R15, X86_64_RIP,
};

/*
 * A retpoline calls past a loop that traps speculation. There it replaces the return address by a
 * register, or drops it, and returns.
 */
static bool follow_retpoline(const uint8_t *bytes, size_t size, struct instruction *transfer)
{
	static const uint8_t trap[] = { PREFIX_REP, OPCODE_NOP, OPCODE_ESCAPE, 0xae, 0xe8 };
	static const uint8_t drop[] = { 0x48, 0x8d, 0x64, 0x24, 0x08, OPCODE_RETURN };
	static const uint8_t by_encoding[] = {
		X86_64_RAX, X86_64_RCX, X86_64_RDX, X86_64_RBX, X86_64_RSP, X86_64_RBP,
		X86_64_RSI, X86_64_RDI, X86_64_R8,  X86_64_R9,	X86_64_R10, X86_64_R11,
		X86_64_R12, X86_64_R13, X86_64_R14, X86_64_R15,
	};
	uint32_t distance;

	if (size < CALL_BYTES + sizeof(trap) || bytes[0] != OPCODE_CALL ||
	    memcmp(bytes + CALL_BYTES, trap, sizeof(trap)) != 0)
		return false;
	memcpy(&distance, bytes + 1, sizeof(distance));
	if (distance > size - CALL_BYTES - sizeof(trap))
		return false;
	const uint8_t *end = bytes + CALL_BYTES + distance;

	/* mov %REGISTER, (%rsp) */
	if ((end[0] & ~REX_R) == 0x48 && end[1] == 0x89 && (end[2] & 0xc7) == 0x04 &&
	    end[3] == 0x24 && end[4] == OPCODE_RETURN) {
		transfer->indirect = true;
		transfer->operand = (struct operand){
			.base = by_encoding[(end[0] & REX_R ? 8 : 0) + (end[2] >> 3)],
			.index = REGISTER_NONE
		};
	} else if (transfer->kind == INSTRUCTION_JUMP && end + sizeof(drop) <= bytes + size &&
		   memcmp(end, drop, sizeof(drop)) == 0) {
		transfer->kind = INSTRUCTION_RETURN;
	} else {
		return false;
	}
	transfer->target = 0;
	return true;
}

const struct arch_ops arch_x86_64 = {
	.name = "x86-64",
	.elf_machine = EM_X86_64,
	.elf_class = ELFCLASS64,
	.word_bytes = 8,
	.stub_bytes = 16,
	.stack_register = X86_64_RSP,
	.frame_register = X86_64_RBP,
	.link_register = REGISTER_NONE,
	.pc_register = X86_64_RIP,
	.entry_frame_offset = 8,
	.dwarf_registers = dwarf_registers,
	.dwarf_register_count = G_N_ELEMENTS(dwarf_registers),
	.dwarf_stack_register = 7,
	.reads_jump_buffers = true,
	.jump_slot_relocation = R_X86_64_JUMP_SLOT,
	.got_relocation = R_X86_64_GLOB_DAT,
	.ifunc_relocation = R_X86_64_IRELATIVE,
	.emulated_hit_ns = 3000,
	.stepped_hit_ns = 9000,
	.abi = &abi_x86_64,
	.unwind = &unwind_x86_64,
	.stubs = &stubs_x86_64,
	.decoder_new = decoder_new,
	.decoder_free = decoder_free,
	.decode = decode,
	.guess_references = guess_references,
	.guess_calls = guess_calls,
	.follow_retpoline = follow_retpoline,
};
