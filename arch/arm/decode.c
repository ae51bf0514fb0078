#include "arch/arm/decode.h"

#include <glib.h>

#include "arch/arm/registers.h"
#include "arch/common/words.h"

#define GENERAL_REGISTERS 16
#define BIT(number) (1U << (number))
/* An instruction that reads the pc finds it this far ahead. */
#define PC_AHEAD 8
#define ALWAYS 14
#define UNCONDITIONAL 15

#define SETS_FLAGS BIT(20)
#define LOADS BIT(20)
#define WRITES_BACK BIT(21)
#define UPWARDS BIT(23)
#define INDEXES_FIRST BIT(24)

#define MOV_LR_PC 0x01a0e00f

enum operation {
	OPERATION_SUB = 2,
	OPERATION_ADD = 4,
	OPERATION_TST = 8,
	OPERATION_CMN = 11,
	OPERATION_MOV = 13,
};

/* An address comes from a literal pool or from two halves, and may then be added to the pc. */
struct decoder {
	uint64_t next_address;
	uint32_t values[GENERAL_REGISTERS]; /* the last constant, perhaps on another path */
	uint32_t origins[GENERAL_REGISTERS];
	uint32_t holding_value;
	uint32_t last_word;
	unsigned exclusive_left;
};

/* One instruction on its way through the decoder. */
struct decoding {
	struct decoder *decoder;
	struct instruction *out;
	uint32_t word;
	unsigned rn;
	unsigned rd;
	unsigned rm;
	uint32_t written;
	uint32_t learnt;
};

struct decoder *arm_decoder_new(void)
{
	return g_new0(struct decoder, 1);
}

void arm_decoder_free(struct decoder *decoder)
{
	g_free(decoder);
}

static void guess(struct decoding *d, uint32_t address)
{
	d->out->reference = address;
	d->out->reference_age = REFERENCE_GUESSED;
}

static void learn(struct decoding *d, uint32_t value, uint32_t origin)
{
	guess(d, value);
	d->decoder->values[d->rd] = value;
	d->decoder->origins[d->rd] = origin;
	d->learnt = BIT(d->rd);
}

static bool base_is_known(const struct decoding *d)
{
	return d->rn == ARM_PC || (d->decoder->holding_value & BIT(d->rn));
}

static uint32_t value_of(const struct decoding *d, unsigned number)
{
	return number == ARM_PC ? d->out->address + PC_AHEAD : d->decoder->values[number];
}

static void set_stack_effect(struct decoding *d, enum stack_effect effect, int32_t amount)
{
	d->out->stack_effect = effect;
	d->out->stack_amount = amount;
}

static void jump_through(struct decoding *d, enum instruction_kind kind, struct operand operand)
{
	/* Before blx, this was how to call through a register. */
	if (word_is(d->decoder->last_word, 0x0fffffff, MOV_LR_PC))
		kind = INSTRUCTION_CALL;
	d->out->kind = kind;
	d->out->indirect = kind != INSTRUCTION_RETURN;
	d->out->operand = operand;
}

static void jump_to_register(struct decoding *d, enum instruction_kind kind)
{
	jump_through(d, kind == INSTRUCTION_JUMP && d->rm == ARM_LR ? INSTRUCTION_RETURN : kind,
		     (struct operand){ .base = d->rm, .index = REGISTER_NONE });
}

/* For a jump whose target no operand can express. */
static void jump_somewhere(struct decoding *d, bool through_table)
{
	jump_through(d, INSTRUCTION_JUMP,
		     (struct operand){ .base = REGISTER_NONE, .index = REGISTER_NONE });
	d->out->switch_jump = through_table;
	d->out->fit = FIT_REFUSED;
}

/* rd = `source` + `amount` */
static void decode_sum(struct decoding *d, unsigned source, int32_t amount)
{
	if (d->rd == ARM_SP && source == ARM_SP)
		set_stack_effect(d, STACK_MOVED, amount);
	else if (d->rd == ARM_SP && source == ARM_FP)
		set_stack_effect(d, STACK_FROM_FRAME_POINTER, amount);
	else if (d->rd == ARM_FP && source == ARM_SP)
		set_stack_effect(d, STACK_INTO_FRAME_POINTER, amount);
	else if (source == ARM_PC)
		learn(d, value_of(d, source) + amount, d->out->address);
	else if (d->decoder->holding_value & BIT(source))
		learn(d, value_of(d, source) + amount, d->decoder->origins[source]);
}

static void decode_data(struct decoding *d)
{
	unsigned operation = word_field(d->word, 21, 4), rotation = 2 * word_field(d->word, 8, 4);
	uint32_t low = word_field(d->word, 0, 8),
		 constant = low >> rotation | low << (-rotation & 31);
	bool is_immediate = d->word & BIT(25),
	     is_plain = !is_immediate && !word_field(d->word, 4, 8);

	d->out->fit = FIT_STEPPED;
	d->out->changes_flags = d->word & SETS_FLAGS;
	if (operation >= OPERATION_TST && operation <= OPERATION_CMN)
		return;
	d->written = BIT(d->rd);
	if (d->rd == ARM_PC && operation == OPERATION_MOV && is_plain && !d->out->changes_flags)
		jump_to_register(d, INSTRUCTION_JUMP);
	else if (d->rd == ARM_PC)
		jump_somewhere(d, operation == OPERATION_ADD);
	else if (operation == OPERATION_MOV && is_plain)
		decode_sum(d, d->rm, 0);
	else if (is_immediate && (operation == OPERATION_ADD || operation == OPERATION_SUB))
		decode_sum(d, d->rn, operation == OPERATION_ADD ? constant : -constant);
	else if (operation == OPERATION_ADD && is_plain && (d->rn == ARM_PC || d->rm == ARM_PC))
		learn(d, value_of(d, d->rn) + value_of(d, d->rm), d->out->address);
}

static int32_t directed(const struct decoding *d, uint32_t distance)
{
	return d->word & UPWARDS ? distance : -distance;
}

/* For the loads and stores of one register or two. `offset` counts only if it is immediate. */
static void decode_addressing(struct decoding *d, bool is_immediate, int32_t offset)
{
	bool indexes_first = d->word & INDEXES_FIRST;
	bool is_unprivileged = !indexes_first && (d->word & WRITES_BACK);

	d->out->fit = is_unprivileged ? FIT_REFUSED : FIT_STEPPED;
	if (is_immediate && d->rn == ARM_PC)
		d->out->literal_distance = PC_AHEAD + offset;
	if (indexes_first && !(d->word & WRITES_BACK))
		return;
	d->written |= BIT(d->rn);
	if (is_immediate && d->rn == ARM_SP && !((d->word & LOADS) && d->rd == ARM_SP))
		set_stack_effect(d, STACK_MOVED, offset);
}

static void load_pc(struct decoding *d, bool is_immediate, int32_t offset)
{
	struct operand operand = { .base = d->rn, .index = REGISTER_NONE, .in_memory = true };

	if (!is_immediate || d->rn == ARM_PC) {
		jump_somewhere(d, !is_immediate);
		return;
	}
	operand.displacement = d->word & INDEXES_FIRST ? offset : 0;
	jump_through(d, d->out->stack_effect ? INSTRUCTION_RETURN : INSTRUCTION_JUMP, operand);
	if (base_is_known(d)) {
		d->out->reference = (uint32_t)(value_of(d, d->rn) + operand.displacement);
		d->out->reference_age =
			MIN((d->out->address - d->decoder->origins[d->rn]) / WORD_BYTES,
			    REFERENCE_GUESSED);
	}
}

static void decode_word_transfer(struct decoding *d, const uint8_t *bytes, size_t size)
{
	bool is_immediate = !(d->word & BIT(25));
	int32_t offset = directed(d, word_field(d->word, 0, 12));

	decode_addressing(d, is_immediate, offset);
	if (!(d->word & LOADS))
		return;
	d->written |= BIT(d->rd);
	if (d->rd == ARM_PC)
		load_pc(d, is_immediate, offset);
	else if (d->out->literal_distance > 0)
		learn(d, word_at(bytes, size, d->out->literal_distance), d->out->address);
	else if (base_is_known(d))
		guess(d,
		      value_of(d, d->rn) + (is_immediate ? (uint32_t)offset : value_of(d, d->rm)));
}

/* Halfwords, signed bytes and pairs. */
static void decode_extra_transfer(struct decoding *d)
{
	bool is_pair = !(d->word & LOADS) && (d->word & BIT(6));

	decode_addressing(d, d->word & BIT(22),
			  directed(d, word_field(d->word, 8, 4) << 4 | d->rm));
	if (d->word & LOADS)
		d->written |= BIT(d->rd);
	else if (is_pair && !(d->word & BIT(5)))
		d->written |= (3U << d->rd) & ~BIT(ARM_PC);
	if (d->rd >= ARM_LR || d->rn == ARM_PC)
		d->out->fit = FIT_REFUSED;
}

static void decode_multiple(struct decoding *d)
{
	uint32_t list = word_field(d->word, 0, 16);
	bool loads = d->word & LOADS;
	/* To step it, the kernel puts the link register in the pc's place. */
	bool needs_spare = (list & BIT(ARM_PC)) && ((list | BIT(d->rn)) & BIT(ARM_LR));

	d->out->fit =
		needs_spare || d->rn == ARM_PC || (d->word & BIT(22)) ? FIT_REFUSED : FIT_STEPPED;
	d->written = (loads ? list : 0) | (d->word & WRITES_BACK ? BIT(d->rn) : 0);
	if (d->rn == ARM_SP && (d->word & WRITES_BACK) && !(loads && (list & BIT(ARM_SP))))
		set_stack_effect(d, STACK_MOVED,
				 directed(d, WORD_BYTES * __builtin_popcount(list)));
	if (!loads || !(list & BIT(ARM_PC)))
		return;
	if (d->rn == ARM_SP || d->rn == ARM_FP)
		d->out->kind = INSTRUCTION_RETURN;
	else
		jump_somewhere(d, false);
}

/* Floating point, which the kernel refuses, and system calls. */
static void decode_coprocessor(struct decoding *d)
{
	int32_t offset = directed(d, WORD_BYTES * word_field(d->word, 0, 8));

	if (word_is(d->word, 0x0f000000, 0x0f000000)) {
		d->out->kind = INSTRUCTION_SLOW;
	} else if (word_is(d->word, 0x0fe00000, 0x0c400000)) { /* vmov, of two registers */
		d->written = d->word & LOADS ? BIT(d->rd) | BIT(d->rn) : 0;
	} else if (word_is(d->word, 0x0e000000, 0x0c000000)) { /* vldr, vpush and the like */
		d->written = d->word & WRITES_BACK ? BIT(d->rn) : 0;
		if (d->written && d->rn == ARM_SP)
			set_stack_effect(d, STACK_MOVED, offset);
		if (d->rn == ARM_PC)
			d->out->literal_distance = PC_AHEAD + offset;
	} else if (word_is(d->word, 0x00100010, 0x00100010)) { /* vmov, vmrs, mrc */
		d->out->changes_flags = d->rd == ARM_PC;
		d->written = BIT(d->rd) & ~BIT(ARM_PC);
	}
}

static void decode_branch(struct decoding *d, enum instruction_kind kind, unsigned halfwords)
{
	d->out->kind = kind;
	d->out->fit = FIT_EMULATED;
	d->out->target = (uint32_t)(value_of(d, ARM_PC) + word_signed(d->word, 0, 24) * WORD_BYTES +
				    2 * halfwords);
}

static void decode_unconditional(struct decoding *d)
{
	if (word_is(d->word, 0x0e000000, 0x0a000000)) /* blx, to Thumb code */
		decode_branch(d, INSTRUCTION_CALL, word_field(d->word, 24, 1));
	else if (word_is(d->word, 0x0f100000, 0x04000000) && d->rm != ARM_PC) /* vld1, vst1 */
		d->written = BIT(d->rn);
}

static void decode_half(struct decoding *d)
{
	uint32_t half = d->rn << 12 | word_field(d->word, 0, 12);

	d->written = BIT(d->rd);
	learn(d, d->word & BIT(22) ? half << 16 | (value_of(d, d->rd) & UINT16_MAX) : half,
	      d->out->address);
}

/* Multiplications, media and system instructions keep their result in one of two fields. */
static void decode_other(struct decoding *d)
{
	bool multiplies = word_is(d->word, 0x0f0000f0, 0x00000090) ||
			  word_is(d->word, 0x0f900090, 0x01000080) ||
			  word_is(d->word, 0x0f800010, 0x07000010);

	d->written = (BIT(d->rd) | (multiplies ? BIT(d->rn) : 0)) & ~BIT(ARM_PC);
	d->out->changes_flags = word_is(d->word, 0x0f1000f0, 0x00100090) ||
				word_is(d->word, 0x0db00000, 0x01200000);
	if (word_is(d->word, 0x0f8000f0, 0x01800090)) /* ldrex, strex */
		d->decoder->exclusive_left = d->word & LOADS ? EXCLUSIVE_SPAN : 0;
}

/* Only common instructions count as steppable, since one refusal fails a whole link. */
static void decode_group(struct decoding *d, const uint8_t *bytes, size_t size)
{
	uint32_t word = d->word;

	if (word_is(word, 0x0e000000, 0x0a000000)) {
		decode_branch(d,
			      word & BIT(24)	      ? INSTRUCTION_CALL
			      : d->out->is_predicated ? INSTRUCTION_BRANCH
						      : INSTRUCTION_JUMP,
			      0);
	} else if (word_is(word, 0x0fffffd0, 0x012fff10)) { /* bx, blx */
		jump_to_register(d, word & BIT(5) ? INSTRUCTION_CALL : INSTRUCTION_JUMP);
		d->out->fit = d->rm == ARM_PC ? FIT_REFUSED : FIT_EMULATED;
	} else if (word_is(word, 0x0fffffff, 0x0320f000) || word == 0xe1a00000) { /* nop */
		d->out->kind = INSTRUCTION_PADDING;
		d->out->fit = word & BIT(25) ? FIT_EMULATED : FIT_STEPPED;
	} else if (word_is(word, 0x0ff000f0, 0x07f000f0) || word_is(word, 0x0ff000f0, 0x01200070)) {
		d->out->kind = INSTRUCTION_TRAP; /* udf, bkpt */
	} else if (word_is(word, 0x0fb00000, 0x03000000)) {
		decode_half(d);
	} else if (word_is(word, 0x0e000090, 0x00000090) && word_field(word, 5, 2)) {
		decode_extra_transfer(d);
	} else if (word_is(word, 0x0e000090, 0x00000090) || word_is(word, 0x0d900000, 0x01000000) ||
		   word_is(word, 0x0e000010, 0x06000010)) {
		decode_other(d);
	} else if (word_is(word, 0x0c000000, 0)) {
		decode_data(d);
	} else if (word_is(word, 0x0c000000, 0x04000000)) {
		decode_word_transfer(d, bytes, size);
	} else if (word_is(word, 0x0e000000, 0x08000000)) {
		decode_multiple(d);
	} else {
		decode_coprocessor(d);
	}
}

bool arm_decode(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
		struct instruction *out)
{
	uint32_t word = word_at(bytes, size, 0), condition = word >> 28;
	struct decoding d = { decoder,
			      out,
			      word,
			      word_field(word, 16, 4),
			      word_field(word, 12, 4),
			      word_field(word, 0, 4),
			      0,
			      0 };

	if (size < WORD_BYTES || address % WORD_BYTES)
		return false;
	if (address != decoder->next_address)
		*decoder = (struct decoder){ 0 };
	bool is_exclusive = decoder->exclusive_left && decoder->exclusive_left--;

	*out = (struct instruction){ .address = address,
				     .size = WORD_BYTES,
				     .is_predicated = condition < ALWAYS,
				     .condition =
					     condition < ALWAYS ? condition : CONDITION_ALWAYS };
	if (condition == UNCONDITIONAL)
		decode_unconditional(&d);
	else
		decode_group(&d, bytes, size);
	if (is_exclusive)
		out->fit = FIT_REFUSED;
	if ((d.written & BIT(ARM_SP)) && !out->stack_effect)
		out->stack_effect = STACK_LOST;
	out->changes_frame_pointer = d.written & BIT(ARM_FP);
	out->changes_link = d.written & BIT(ARM_LR);
	out->changes_flags |= out->kind == INSTRUCTION_CALL;
	decoder->holding_value = (decoder->holding_value & ~d.written) | d.learnt;
	decoder->last_word = word;
	decoder->next_address = address + WORD_BYTES;
	return true;
}
