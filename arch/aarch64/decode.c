#include "arch/aarch64/decode.h"

#include <glib.h>

#include "arch/aarch64/registers.h"
#include "arch/common/words.h"

#define GENERAL_REGISTERS 32
#define BIT(number) (1U << (number))
#define CALL_CLOBBERED (0x7ffffU | BIT(AARCH64_LR))
#define PAGE_BYTES 4096
#define ZERO_REGISTER 31

enum hint {
	HINT_NOP = 0,
	HINT_XPACLRI = 7,
	HINT_PACIASP = 25,
	HINT_PACIBSP = 27,
	HINT_AUTIASP = 29,
	HINT_AUTIBSP = 31,
	HINT_BTI = 32,
	HINT_BTI_JC = 38,
};

/* An address takes two instructions to make, and a call through the GOT three. */
struct decoder {
	uint64_t next_address;
	uint64_t pages[GENERAL_REGISTERS];   /* what adrp last put there, perhaps on another path */
	uint64_t values[GENERAL_REGISTERS];  /* an address, or the slot that it was loaded from */
	uint64_t origins[GENERAL_REGISTERS]; /* of the adrp behind each value */
	uint32_t holding_address;
	uint32_t holding_slot;
	uint32_t holding_sum;
	unsigned exclusive_left;
};

/* One instruction on its way through the decoder. */
struct decoding {
	struct decoder *decoder;
	struct instruction *out;
	uint32_t word;
	unsigned rd;
	unsigned rn;
	uint32_t written; /* bit 31 is the stack pointer */
	uint32_t *learnt; /* which of the decoder's holding_ masks gains rd, or NULL */
};

struct decoder *aarch64_decoder_new(void)
{
	return g_new0(struct decoder, 1);
}

void aarch64_decoder_free(struct decoder *decoder)
{
	g_free(decoder);
}

static uint32_t unless_zero_register(unsigned number)
{
	return number == ZERO_REGISTER ? 0 : BIT(number);
}

static void refer(struct decoding *d, uint64_t address, uint64_t origin)
{
	d->out->reference = address;
	d->out->reference_age = MIN((d->out->address - origin) / WORD_BYTES, REFERENCE_GUESSED);
}

static void learn(struct decoding *d, uint32_t *set, uint64_t value, uint64_t origin)
{
	d->decoder->values[d->rd] = value;
	d->decoder->origins[d->rd] = origin;
	d->learnt = set;
}

/* Records a reference to rn plus `offset`. rd then holds that address, or was loaded from it. */
static void refer_through_base(struct decoding *d, int64_t offset, uint32_t *set)
{
	struct decoder *decoder = d->decoder;

	if (decoder->holding_address & BIT(d->rn)) {
		refer(d, decoder->values[d->rn] + offset, decoder->origins[d->rn]);
		learn(d, set, d->out->reference, decoder->origins[d->rn]);
	} else if (decoder->pages[d->rn]) {
		d->out->reference = decoder->pages[d->rn] + offset;
		d->out->reference_age = REFERENCE_GUESSED;
	}
}

static bool adds_registers(uint32_t word)
{
	return word_is(word, 0xff000000, 0x8b000000);
}

/* A jump table holds offsets from a label, which adr names just before they are added. */
static bool names_table_base(const struct decoding *d, const uint8_t *bytes, size_t size)
{
	for (size_t ahead = 1; ahead <= 2; ahead++) {
		uint32_t sum = word_at(bytes, size, ahead * WORD_BYTES);

		if (adds_registers(sum) && word_field(sum, 5, 5) == d->rd &&
		    word_at(bytes, size, (ahead + 1) * WORD_BYTES) ==
			    (0xd61f0000 | word_field(sum, 0, 5) << 5))
			return true;
	}
	return false;
}

static void decode_address(struct decoding *d, const uint8_t *bytes, size_t size)
{
	int64_t distance = word_signed(d->word, 5, 19) * 4 + word_field(d->word, 29, 2);
	uint64_t address = d->out->address;

	d->out->fit = FIT_EMULATED;
	d->written = unless_zero_register(d->rd);
	if (!d->written)
		return;
	if (d->word & BIT(31)) {
		d->decoder->pages[d->rd] = (address & -PAGE_BYTES) + distance * PAGE_BYTES;
		learn(d, &d->decoder->holding_address, d->decoder->pages[d->rd], address);
	} else if (!names_table_base(d, bytes, size)) {
		refer(d, address + distance, address);
		learn(d, &d->decoder->holding_address, address + distance, address);
	}
}

static void set_stack_effect(struct decoding *d, enum stack_effect effect, int64_t amount)
{
	d->out->stack_effect = effect;
	d->out->stack_amount = amount;
}

static void decode_add_immediate(struct decoding *d)
{
	int64_t amount = word_field(d->word, 10, 12) << (d->word & BIT(22) ? 12 : 0);

	if (d->word & BIT(30))
		amount = -amount;
	d->written = BIT(d->rd);
	if (d->rd == AARCH64_SP && d->rn == AARCH64_SP)
		set_stack_effect(d, STACK_MOVED, amount);
	else if (d->rd == AARCH64_SP && d->rn == AARCH64_FP)
		set_stack_effect(d, STACK_FROM_FRAME_POINTER, amount);
	else if (d->rd == AARCH64_FP && d->rn == AARCH64_SP)
		set_stack_effect(d, STACK_INTO_FRAME_POINTER, amount);
	else if (d->rd != AARCH64_SP)
		refer_through_base(d, amount, &d->decoder->holding_address);
}

static void decode_data(struct decoding *d)
{
	bool sets_flags = d->word & BIT(29);
	bool may_name_stack =
		(!sets_flags && (word_is(d->word, 0x1f000000, 0x11000000) ||
				 word_is(d->word, 0x1fe00000, 0x0b200000))) ||
		(word_is(d->word, 0x1f800000, 0x12000000) && word_field(d->word, 29, 2) != 3);

	d->written = may_name_stack ? BIT(d->rd) : unless_zero_register(d->rd);
	if (adds_registers(d->word))
		d->learnt = &d->decoder->holding_sum;
}

static void write_back(struct decoding *d, int64_t amount)
{
	d->written |= BIT(d->rn);
	if (d->rn == AARCH64_SP)
		set_stack_effect(d, STACK_MOVED, amount);
}

static void decode_pair(struct decoding *d, bool is_vector)
{
	unsigned size = word_field(d->word, 30, 2);
	bool is_load = d->word & BIT(22);

	if (is_load && !is_vector)
		d->written = unless_zero_register(d->rd) |
			     unless_zero_register(word_field(d->word, 10, 5));
	if (d->word & BIT(23))
		write_back(d, word_signed(d->word, 15, 7) *
				      (4 << (is_vector		     ? size
					     : size == 1 && !is_load ? 2
								     : size / 2)));
}

static void decode_single(struct decoding *d, bool is_vector)
{
	bool is_atomic = word_is(d->word, 0x3f200c00, 0x38200000);

	if (!is_vector && (word_field(d->word, 22, 2) || is_atomic))
		d->written = unless_zero_register(d->rd);
	if (word_is(d->word, 0x01200400, 0x00000400))
		write_back(d, word_signed(d->word, 12, 9));
	else if (word_is(d->word, 0xffc00000, 0xf9400000) && d->written) /* ldr xN */
		refer_through_base(d, (int64_t)word_field(d->word, 10, 12) * 8,
				   &d->decoder->holding_slot);
}

static void decode_memory(struct decoding *d)
{
	bool is_vector = d->word & BIT(26);

	if (word_is(d->word, 0x38000000, 0x28000000)) {
		decode_pair(d, is_vector);
	} else if (word_is(d->word, 0x38000000, 0x38000000)) {
		decode_single(d, is_vector);
	} else if (word_is(d->word, 0x3b000000, 0x18000000)) { /* a literal */
		d->out->fit = FIT_REFUSED;
		d->written = is_vector ? 0 : unless_zero_register(d->rd);
		refer(d, d->out->address + word_signed(d->word, 5, 19) * WORD_BYTES,
		      d->out->address);
	} else if (is_vector) { /* ld1 and the like */
		d->written = d->word & BIT(23) ? BIT(d->rn) : 0;
	} else { /* exclusive, ordered, tagged, or one of a sequence that copies memory */
		d->out->fit = FIT_REFUSED;
		d->written = unless_zero_register(d->rd) |
			     unless_zero_register(word_field(d->word, 16, 5));
		if (word_is(d->word, 0x3f800000, 0x08000000) &&
		    !word_is(d->word, 0x80200000, BIT(21)))
			d->decoder->exclusive_left = d->word & BIT(22) ? EXCLUSIVE_SPAN : 0;
		else if (word_is(d->word, 0xff200400, 0xd9200400)) /* stg, with write-back */
			d->written |= BIT(d->rn);
	}
}

/* With fewer address bits, as on some small boards, BPF would strip too little of a signature. */
static bool signature_fits_mask(void)
{
	return (uint64_t)(uintptr_t)__builtin_frame_address(0) >> (AARCH64_ADDRESS_BITS - 2);
}

static void decode_hint(struct decoding *d)
{
	switch (word_field(d->word, 5, 7)) {
	case HINT_NOP:
		d->out->kind = INSTRUCTION_PADDING;
		break;
	case HINT_PACIASP:
	case HINT_PACIBSP:
		d->out->changes_link = !signature_fits_mask();
		break;
	case HINT_XPACLRI:
	case HINT_BTI ... HINT_BTI_JC:
		break;
	case HINT_AUTIASP:
	case HINT_AUTIBSP:
		d->out->only_unwinds = true;
		/* fall through */
	default:
		d->out->fit = FIT_REFUSED;
	}
}

static void branch_to(struct decoding *d, enum instruction_kind kind, int64_t words)
{
	d->out->kind = kind;
	d->out->fit = FIT_EMULATED;
	d->out->target = d->out->address + words * WORD_BYTES;
}

static uint16_t register_test(const struct decoding *d, enum aarch64_test test, unsigned bit)
{
	return test | (d->word & BIT(24) ? AARCH64_TEST_NONZERO : 0) |
	       bit << AARCH64_TEST_BIT_SHIFT | d->rd;
}

static void decode_register_branch(struct decoding *d)
{
	static const uint8_t kinds[] = { INSTRUCTION_JUMP, INSTRUCTION_CALL, INSTRUCTION_RETURN,
					 INSTRUCTION_TRAP };
	struct decoder *decoder = d->decoder;
	struct instruction *out = d->out;

	out->kind = kinds[MIN(word_field(d->word, 21, 3), 3)];
	/* The others authenticate their target. */
	out->fit = word_is(d->word, 0xff9ffc1f, 0xd61f0000) ? FIT_EMULATED : FIT_REFUSED;
	if (out->kind != INSTRUCTION_JUMP && out->kind != INSTRUCTION_CALL)
		return;
	out->indirect = true;
	out->operand = (struct operand){ .base = d->rn, .index = REGISTER_NONE };
	out->switch_jump = out->kind == INSTRUCTION_JUMP && (decoder->holding_sum & BIT(d->rn));
	if (decoder->holding_slot & BIT(d->rn))
		refer(d, decoder->values[d->rn], decoder->origins[d->rn]);
}

static void decode_conditional(struct decoding *d)
{
	unsigned wide = word_field(d->word, 31, 1), code = word_field(d->word, 0, 4);

	if (word_is(d->word, 0x7e000000, 0x36000000)) { /* tbz, tbnz */
		branch_to(d, INSTRUCTION_BRANCH, word_signed(d->word, 5, 14));
		d->out->condition = register_test(d, AARCH64_TEST_ONE_BIT,
						  wide << 5 | word_field(d->word, 19, 5));
		return;
	}
	branch_to(d, INSTRUCTION_BRANCH, word_signed(d->word, 5, 19));
	if (d->word & BIT(29)) /* cbz, cbnz */
		d->out->condition = register_test(d, AARCH64_TEST_UP_TO_BIT, wide ? 63 : 31);
	else if (d->word & BIT(4)) /* bc.cond */
		d->out->fit = FIT_REFUSED;
	else if (code < 14) /* the last two always hold */
		d->out->condition = code;
}

static void decode_control(struct decoding *d)
{
	if (word_is(d->word, 0x7c000000, 0x14000000)) {
		branch_to(d, d->word & BIT(31) ? INSTRUCTION_CALL : INSTRUCTION_JUMP,
			  word_signed(d->word, 0, 26));
	} else if (word_is(d->word, 0x7c000000, 0x34000000) ||
		   word_is(d->word, 0xff000000, 0x54000000)) {
		decode_conditional(d);
	} else if (word_is(d->word, 0xfe000000, 0xd6000000)) {
		decode_register_branch(d);
	} else if (word_is(d->word, 0xfffff01f, 0xd503201f)) {
		decode_hint(d);
	} else {
		bool is_exception = word_is(d->word, 0xff000000, 0xd4000000);

		/* Of the system instructions, only reading the thread pointer is common. */
		d->out->fit = word_is(d->word, 0xffffffe0, 0xd53bd040) ? FIT_STEPPED : FIT_REFUSED;
		d->written = is_exception ? BIT(0) : unless_zero_register(d->rd);
		if (is_exception)
			d->out->kind = word_is(d->word, 0xffe0001f, 0xd4000001) ? INSTRUCTION_SLOW
										: INSTRUCTION_TRAP;
	}
}

/* False if the word belongs to no group of instructions. */
static bool decode_group(struct decoding *d, const uint8_t *bytes, size_t size)
{
	uint32_t word = d->word;

	if (word_is(word, 0x1f000000, 0x10000000)) {
		decode_address(d, bytes, size);
	} else if (word_is(word, 0xbf800000, 0x91000000)) {
		decode_add_immediate(d);
	} else if (word_is(word, 0x1c000000, 0x10000000) || word_is(word, 0x0e000000, 0x0a000000)) {
		decode_data(d);
	} else if (word_is(word, 0x1c000000, 0x14000000)) {
		decode_control(d);
	} else if (word_is(word, 0x0a000000, 0x08000000)) {
		decode_memory(d);
	} else if (word_is(word, 0x0e000000, 0x0e000000)) {
		/* Conversions and moves from a vector register. */
		if (word_is(word, 0x5f20fc00, 0x1e200000) ||
		    word_is(word, 0x5f200000, 0x1e000000) || word_is(word, 0xbfe0ec00, 0x0e002c00))
			d->written = unless_zero_register(d->rd);
	} else if (word_is(word, 0x1e000000, 0x04000000) || word_is(word, 0x9e000000, BIT(31))) {
		/* SVE and SME, of which addvl can move the stack. */
		d->out->fit = FIT_REFUSED;
		d->written = word_is(word, 0xffa0f000, 0x04205000) ? BIT(d->rd)
								   : unless_zero_register(d->rd);
	} else {
		d->out->fit = FIT_REFUSED;
		d->out->kind = INSTRUCTION_TRAP;
		return word <= UINT16_MAX; /* udf */
	}
	return true;
}

static void remember(const struct decoding *d)
{
	struct decoder *decoder = d->decoder;
	enum instruction_kind kind = d->out->kind;
	bool ends_flow =
		kind == INSTRUCTION_JUMP || kind == INSTRUCTION_RETURN || kind == INSTRUCTION_TRAP;
	uint32_t lost = ends_flow		   ? UINT32_MAX
			: kind == INSTRUCTION_CALL ? CALL_CLOBBERED
						   : d->written;

	decoder->holding_address &= ~lost;
	decoder->holding_slot &= ~lost;
	decoder->holding_sum &= ~lost;
	if (d->learnt)
		*d->learnt |= unless_zero_register(d->rd);
	decoder->next_address = d->out->address + WORD_BYTES;
}

bool aarch64_decode(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
		    struct instruction *out)
{
	uint32_t word = word_at(bytes, size, 0);
	struct decoding d = { decoder, out, word, word_field(word, 0, 5), word_field(word, 5, 5),
			      0,       NULL };

	if (size < WORD_BYTES || address % WORD_BYTES)
		return false;
	if (address != decoder->next_address)
		*decoder = (struct decoder){ 0 };
	bool is_exclusive = decoder->exclusive_left && decoder->exclusive_left--;

	*out = (struct instruction){ .address = address,
				     .size = WORD_BYTES,
				     .fit = FIT_STEPPED,
				     .condition = CONDITION_ALWAYS };
	if (!decode_group(&d, bytes, size))
		return false;
	if (is_exclusive)
		out->fit = FIT_REFUSED;
	if ((d.written & BIT(AARCH64_SP)) && !out->stack_effect)
		out->stack_effect = STACK_LOST;
	out->changes_frame_pointer = d.written & BIT(AARCH64_FP);
	out->changes_link |= d.written & BIT(AARCH64_LR);
	out->only_unwinds |= d.written && !(d.written & CALL_CLOBBERED & ~BIT(AARCH64_LR)) &&
			     d.rn == AARCH64_SP && !word_is(word, 0x04400000, 0x04400000);
	remember(&d);
	return true;
}
