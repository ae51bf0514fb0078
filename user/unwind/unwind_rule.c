#include "user/unwind/unwind_rule.h"

#include <dwarf.h>
#include <glib.h>
#include <string.h>

#define MAX_OPERANDS 16
/* The room that dwarf_frame_register() needs for a rule that is not an expression. */
#define SHORT_RULE_OPS 3

enum place_kind {
	PLACE_AT_OFFSET, /* in memory, from the frame address */
	PLACE_REGISTER,	 /* a register's value plus the offset */
	PLACE_AT_EXPRESSION,
	PLACE_EXPRESSION,
};

/* Where one of the caller's registers is to be found. */
struct place {
	const Dwarf_Op *ops;
	int32_t offset;
	uint8_t op_count;
	uint8_t kind; /* enum place_kind */
	uint8_t source;
	uint8_t destination;
};

struct unwind_rule {
	struct place frame_address;
	uint8_t stack_register;
	uint8_t frame_pointer;
	uint8_t return_register;
	uint8_t saved_count;
	bool is_outermost;
	bool is_signal;
	struct place saved[];
};

bool stack_memory_read(struct stack_memory *memory, uint64_t address, uint64_t *word)
{
	uint64_t offset = address - memory->address;
	uint32_t narrow;

	if (offset >= memory->size || memory->size - offset < memory->word_bytes) {
		memory->missed = address;
		return false;
	}
	if (memory->word_bytes == sizeof(*word)) {
		memcpy(word, memory->bytes + offset, sizeof(*word));
	} else {
		memcpy(&narrow, memory->bytes + offset, sizeof(narrow));
		*word = narrow;
	}
	return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* For an operation that takes no operand from the stack. */
static bool load(const Dwarf_Op *op, const struct frame_state *state, uint64_t frame_address,
		 uint64_t *value)
{
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		*value = op->atom - DW_OP_lit0;
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		*value = op->number;
	else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		*value = state->registers[op->atom - DW_OP_breg0] + op->number;
	else if (op->atom == DW_OP_bregx && op->number < MAX_DWARF_REGISTERS)
		*value = state->registers[op->number] + op->number2;
	else if (op->atom == DW_OP_call_frame_cfa)
		*value = frame_address;
	else
		return false;
	return true;
}

/* The operations that PLTs, signal frames, realigned stacks and OpenSSL's assembly use. */
static bool evaluate(const struct place *place, struct stack_memory *memory,
		     const struct frame_state *state, uint64_t frame_address, uint64_t *value)
{
	uint64_t operands[MAX_OPERANDS];
	unsigned depth = 0;

	for (const Dwarf_Op *op = place->ops; op < place->ops + place->op_count; op++) {
		if (depth < MAX_OPERANDS && load(op, state, frame_address, &operands[depth])) {
			depth++;
			continue;
		}
		if (!depth)
			return false;
		uint64_t *top = &operands[depth - 1];

		if (op->atom == DW_OP_plus_uconst) {
			*top += op->number;
		} else if (op->atom == DW_OP_deref) {
			if (!stack_memory_read(memory, *top, top))
				return false;
		} else if (op->atom == DW_OP_drop ||
			   (depth > 1 && combine(op->atom, top - 1, *top))) {
			depth--;
		} else {
			return false;
		}
	}
	if (depth)
		*value = operands[depth - 1];
	return depth;
}

static bool fetch(const struct place *place, struct stack_memory *memory,
		  const struct frame_state *state, uint64_t frame_address, uint64_t *value)
{
	switch (place->kind) {
	case PLACE_AT_OFFSET:
		return stack_memory_read(memory, frame_address + place->offset, value);
	case PLACE_REGISTER:
		*value = state->registers[place->source] + place->offset;
		return true;
	default:
		return evaluate(place, memory, state, frame_address, value) &&
		       (place->kind == PLACE_EXPRESSION ||
			stack_memory_read(memory, *value, value));
	}
}

static bool read_frame_address(Dwarf_Frame *frame, struct place *place)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) || !count || count > UINT8_MAX)
		return false;
	if (count > 1 || ops->atom != DW_OP_bregx) {
		*place = (struct place){ .kind = PLACE_EXPRESSION, .ops = ops, .op_count = count };
		return true;
	}
	*place = (struct place){ .kind = PLACE_REGISTER,
				 .source = ops->number,
				 .offset = ops->number2 };
	return ops->number < MAX_DWARF_REGISTERS;
}

/* False if the register keeps its value or has none, which `*is_undefined` tells apart. */
static bool read_saved(Dwarf_Frame *frame, unsigned number, struct place *place, bool *is_undefined)
{
	Dwarf_Op short_rule[SHORT_RULE_OPS], *ops = NULL;
	size_t count = 0;

	dwarf_frame_register(frame, number, short_rule, &ops, &count);
	*is_undefined = ops && !count;
	if (!ops || !count || count > UINT8_MAX)
		return false;
	bool is_value = ops[count - 1].atom == DW_OP_stack_value;

	*place = (struct place){ .destination = number };
	if (ops != short_rule) {
		place->kind = is_value ? PLACE_EXPRESSION : PLACE_AT_EXPRESSION;
		place->ops = ops;
		place->op_count = count - is_value;
		return true;
	}
	if (ops->atom == DW_OP_regx) {
		place->kind = PLACE_REGISTER;
		place->source = ops->number;
		return ops->number < MAX_DWARF_REGISTERS;
	}
	place->offset = count > 1 ? ops[1].number : 0;
	/* Only the stack pointer is given as a value, and that is the frame address itself. */
	return !is_value;
}

struct unwind_rule *unwind_rule_new(Dwarf_Frame *frame, const struct arch_ops *arch)
{
	struct unwind_rule head = { .stack_register = arch->dwarf_stack_register,
				    .frame_pointer = arch->unwind->frame_pointer };
	struct place saved[MAX_DWARF_REGISTERS];
	int return_register = dwarf_frame_info(frame, NULL, NULL, &head.is_signal);

	if (return_register < 0 || return_register >= MAX_DWARF_REGISTERS ||
	    !read_frame_address(frame, &head.frame_address))
		return NULL;
	head.return_register = return_register;
	for (unsigned i = 0; i < MAX(arch->dwarf_register_count, head.return_register + 1U) &&
			     i < MAX_DWARF_REGISTERS;
	     i++) {
		bool is_undefined;

		head.saved_count += read_saved(frame, i, &saved[head.saved_count], &is_undefined);
		head.is_outermost |= is_undefined && i == head.return_register;
	}
	struct unwind_rule *rule = g_malloc(sizeof(head) + head.saved_count * sizeof(*saved));

	*rule = head;
	memcpy(rule->saved, saved, head.saved_count * sizeof(*saved));
	return rule;
}

/*
 * With a link register, a frame has the return address at its bottom and the frame pointer just
 * beneath that. Otherwise both are at its top, as in C.
 */
struct unwind_rule *unwind_rule_for_go(const struct arch_ops *arch, uint32_t size, bool interrupts)
{
	const struct unwind_ops *ops = arch->unwind;
	bool has_link = ops->link_register != NO_LINK_REGISTER;
	int32_t word = arch->word_bytes, return_offset = has_link ? -(int32_t)size : -word;
	struct unwind_rule *rule = g_malloc(sizeof(*rule) + 2 * sizeof(*rule->saved));

	*rule = (struct unwind_rule){
		.frame_address = { .kind = PLACE_REGISTER,
				   .source = arch->dwarf_stack_register,
				   .offset = arch->entry_frame_offset + size },
		.stack_register = arch->dwarf_stack_register,
		.frame_pointer = ops->frame_pointer,
		.return_register = has_link ? ops->link_register : MAX_DWARF_REGISTERS - 1,
		.saved_count = size ? 2 : !has_link,
		.is_signal = interrupts,
	};
	rule->saved[0] =
		(struct place){ .offset = return_offset, .destination = rule->return_register };
	rule->saved[1] =
		(struct place){ .offset = return_offset - word, .destination = ops->frame_pointer };
	return rule;
}

/* The frame pointer points at where the caller's is saved, which gives the frame's address. */
static bool address_from_frame_pointer(const struct unwind_rule *rule,
				       const struct frame_state *state, uint64_t *frame_address)
{
	for (const struct place *place = rule->saved; place < rule->saved + rule->saved_count;
	     place++) {
		if (place->destination == rule->frame_pointer && place->kind == PLACE_AT_OFFSET) {
			*frame_address = state->registers[rule->frame_pointer] - place->offset;
			return true;
		}
	}
	return false;
}

/*
 * In a realigned frame GCC says where registers are saved from the frame pointer, and goes on
 * saying so after the epilogue has restored them. By then the frame pointer lies outside the frame.
 */
static bool is_restored(const struct unwind_rule *rule, const struct place *place,
			const struct frame_state *state, uint64_t frame_address)
{
	uint64_t frame_pointer = state->registers[rule->frame_pointer];

	return place->kind == PLACE_AT_EXPRESSION &&
	       place->ops[place->op_count - 1].atom == DW_OP_breg0 + rule->frame_pointer &&
	       (frame_pointer < state->registers[rule->stack_register] ||
		frame_pointer >= frame_address);
}

enum unwind_step unwind_rule_apply(const struct unwind_rule *rule, struct stack_memory *memory,
				   struct frame_state *state)
{
	uint64_t frame_address, values[MAX_DWARF_REGISTERS];

	if (rule->is_outermost)
		return STEP_OUTERMOST;
	if (!(state->stack_pointer_is_guess &&
	      address_from_frame_pointer(rule, state, &frame_address)) &&
	    !fetch(&rule->frame_address, memory, state, 0, &frame_address))
		return STEP_FAILED;
	for (unsigned i = 0; i < rule->saved_count; i++) {
		values[i] = state->registers[rule->saved[i].destination];
		if (is_restored(rule, &rule->saved[i], state, frame_address) ||
		    fetch(&rule->saved[i], memory, state, frame_address, &values[i]))
			continue;
		if (rule->saved[i].destination == rule->return_register)
			return STEP_FAILED;
		/* Few registers matter to the callers, and a wrong one breaks the stack there. */
		values[i] = 0;
	}
	state->registers[rule->stack_register] = frame_address;
	for (unsigned i = 0; i < rule->saved_count; i++)
		state->registers[rule->saved[i].destination] = values[i];
	state->pc = state->registers[rule->return_register];
	state->interrupted = rule->is_signal;
	state->stack_pointer_is_guess = false;
	return STEP_TO_CALLER;
}
