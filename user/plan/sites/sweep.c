#include "user/plan/sites/sweep.h"

#include <string.h>

#include "user/base/containers.h"

#define MAX_PIECES 64

void sweep_free(struct sweep *sweep)
{
	if (!sweep)
		return;
	g_array_unref(sweep->instructions);
	g_array_unref(sweep->pieces);
	g_free(sweep);
}

bool sweep_contains(const struct sweep *sweep, uint64_t address)
{
	ARRAY_FOREACH (const struct code_range, piece, sweep->pieces) {
		if (address - piece->start < piece->size)
			return true;
	}
	return false;
}

struct swept *sweep_at(const struct sweep *sweep, uint64_t address)
{
	struct swept *swept = array_floor(sweep->instructions, address);

	return swept && swept->instruction.address == address ? swept : NULL;
}

static bool is_direct_jump(const struct instruction *instruction)
{
	return (instruction->kind == INSTRUCTION_JUMP || instruction->kind == INSTRUCTION_BRANCH) &&
	       !instruction->indirect;
}

static bool decode_range(struct module *module, struct code_range range, GArray *instructions)
{
	struct code_reader reader = module_reader(module, range.start, range.start + range.size);
	unsigned room = instructions->len;

	while (reader.next < reader.end) {
		struct swept *swept = ARRAY_PUSH(struct swept, instructions, &room);

		if (!code_read(&reader, &swept->instruction)) {
			array_drop_last(instructions);
			return false;
		}
		swept->is_code = swept->is_target = swept->is_referenced = false;
		swept->ends_piece =
			reader.next == reader.end ||
			reader.next != swept->instruction.address + swept->instruction.size;
	}
	return true;
}

static bool jumps_back_into(struct function *function, const struct code_range *range)
{
	g_autoptr(GArray) instructions = ARRAY_NEW(struct swept);

	decode_range(function->module, *range, instructions);
	ARRAY_FOREACH (const struct swept, swept, instructions) {
		uint64_t offset = swept->instruction.target - function->address;

		if (is_direct_jump(&swept->instruction) && offset > 0 && offset < function->size)
			return true;
	}
	return false;
}

/* Without symbols, a cold piece shows in how it is entered: not as a function would be. */
static bool is_unnamed_piece(struct function *function, const struct instruction *jump,
			     const struct code_range *range)
{
	struct module *module = function->module;

	if (symtab_find(module->symtab, range->start) ||
	    imports_in_plt(module_imports(module), range->start))
		return false;
	if (!frames_is_bare_at(module->frames, range->start))
		return true;
	if (range->start > function->address)
		return false;
	return jump->target != range->start || jumps_back_into(function, range);
}

static void add_piece(struct sweep *sweep, const struct code_range *range)
{
	if (range && !sweep_contains(sweep, range->start) && sweep->pieces->len < MAX_PIECES)
		g_array_append_val(sweep->pieces, *range);
}

static bool decode_pieces(struct sweep *sweep, struct function *function)
{
	struct module *module = function->module;

	for (unsigned piece = 0, next = 0; piece < sweep->pieces->len; piece++) {
		if (!decode_range(module, g_array_index(sweep->pieces, struct code_range, piece),
				  sweep->instructions))
			return false;
		for (; next < sweep->instructions->len; next++) {
			const struct instruction *jump =
				&g_array_index(sweep->instructions, struct swept, next).instruction;

			if (!is_direct_jump(jump) || sweep_contains(sweep, jump->target))
				continue;
			const struct code_range *range =
				frames_range_at(module->frames, jump->target);

			if (range && is_unnamed_piece(function, jump, range)) {
				add_piece(sweep, range);
				module_claim_piece(function, range->start);
			}
		}
	}
	if (sweep->pieces->len > 1)
		g_array_sort(sweep->instructions, compare_leading_key);
	return true;
}

/* False if a branch lands inside an instruction. Sets `*holds_data` if a pointer does. */
static bool mark_targets(struct sweep *sweep, const struct function *function, bool *holds_data)
{
	ARRAY_FOREACH (const struct swept, swept, sweep->instructions) {
		const struct instruction *instruction = &swept->instruction;

		if (instruction->target && sweep_contains(sweep, instruction->target)) {
			struct swept *target = sweep_at(sweep, instruction->target);

			if (!target)
				return false;
			target->is_target = true;
		}
		if (instruction->reference != function->address &&
		    instruction->reference_age != REFERENCE_GUESSED &&
		    sweep_contains(sweep, instruction->reference)) {
			struct swept *named =
				array_floor(sweep->instructions, instruction->reference);

			/* Data that the symbols mark was never decoded. */
			if (instruction->reference - named->instruction.address >=
			    named->instruction.size)
				continue;
			named->is_referenced = named->is_target = true;
			*holds_data |= instruction->reference != named->instruction.address;
		}
	}
	return true;
}

static bool ends_run(const struct swept *swept)
{
	enum instruction_kind kind = swept->instruction.kind;

	return swept->ends_piece || (!swept->instruction.is_predicated &&
				     (kind == INSTRUCTION_JUMP || kind == INSTRUCTION_RETURN ||
				      kind == INSTRUCTION_TRAP));
}

/* What follows a call that never returns may be data, with padding before it. */
static bool may_run_into_data(const struct swept *swept, const struct swept *start)
{
	if (!swept[1].is_referenced)
		return false;
	while (swept > start && swept->instruction.kind == INSTRUCTION_PADDING)
		swept--;
	return swept->instruction.kind == INSTRUCTION_CALL ||
	       swept->instruction.kind == INSTRUCTION_SLOW;
}

static void mark_reachable(struct sweep *sweep, struct swept *entry)
{
	g_autoptr(GPtrArray) starts = g_ptr_array_new();

	g_ptr_array_add(starts, entry);
	POINTERS_FOREACH (struct swept, start, starts) {
		for (struct swept *swept = start; !swept->is_code; swept++) {
			swept->is_code = true;
			if (swept->instruction.target &&
			    sweep_contains(sweep, swept->instruction.target))
				g_ptr_array_add(starts, sweep_at(sweep, swept->instruction.target));
			if (ends_run(swept) || may_run_into_data(swept, start))
				break;
		}
	}
}

/* Jump tables and the unwinder reach code that no branch names. */
static bool has_hidden_entries(const struct sweep *sweep)
{
	ARRAY_FOREACH (const struct code_range, piece, sweep->pieces) {
		if (piece->has_landing_pads)
			return true;
	}
	ARRAY_FOREACH (const struct swept, swept, sweep->instructions) {
		if (swept->is_code && swept->instruction.kind == INSTRUCTION_JUMP &&
		    swept->instruction.indirect)
			return true;
	}
	return false;
}

static bool starts_function(struct module *module, uint64_t address)
{
	const struct code_range *range = frames_range_at(module->frames, address);

	return (range && range->start == address) ||
	       imports_by_stub(module_imports(module), address);
}

/* Tables are full of zeros, and no compiler emits an instruction that is nothing else. */
static bool is_zeros(const struct binary *binary, const struct instruction *instruction)
{
	const uint8_t *bytes = binary_bytes(binary, instruction->address, instruction->size);

	return !bytes[0] && memcmp(bytes, bytes + 1, instruction->size - 1) == 0;
}

/*
 * Data is unlikely to hold a four-byte branch offset, or the address of an instruction or a GOT
 * slot.
 */
static bool names_code(const struct sweep *sweep, struct module *module,
		       const struct instruction *instruction)
{
	if (instruction->target)
		return instruction->size >= sizeof(int32_t);
	return instruction->reference &&
	       (sweep_at(sweep, instruction->reference) ||
		imports_by_slot(module_imports(module), instruction->reference));
}

static bool is_accounted_for(const struct swept *swept)
{
	return swept->is_code || swept->is_target ||
	       swept->instruction.kind == INSTRUCTION_PADDING ||
	       swept->instruction.kind == INSTRUCTION_TRAP;
}

/*
 * Whether the straight run from `start`, which no known branch leads to, is code. A run with no
 * proof in it passes only as the label of a computed goto, and only if it fits its gap exactly.
 */
static bool is_run_of_code(const struct sweep *sweep, struct module *module,
			   const struct swept *start, bool may_be_label)
{
	const struct swept *swept = start;
	bool is_proven = false;

	for (;; swept++) {
		const struct instruction *instruction = &swept->instruction;

		if (is_zeros(module->binary, instruction) ||
		    (instruction->target && !sweep_contains(sweep, instruction->target) &&
		     !starts_function(module, instruction->target)))
			return false;
		is_proven |= names_code(sweep, module, instruction);
		if (ends_run(swept) || swept[1].is_code)
			break;
	}
	/* The call frame information follows an epilogue, and knows nothing of data. */
	if (is_proven || (swept->instruction.kind == INSTRUCTION_RETURN &&
			  !frames_is_bare_at(module->frames, start->instruction.address) &&
			  frames_is_bare_at(module->frames, swept->instruction.address)))
		return true;
	if (!may_be_label)
		return false;
	return swept->ends_piece ? swept->instruction.kind >= INSTRUCTION_CALL
				 : is_accounted_for(swept + 1);
}

/*
 * Labels whose address is taken, and places that only another function jumps to: a nested
 * function's goto, or the Go runtime after a panic. Returns whether it found more code.
 */
static bool mark_unreached_runs(struct sweep *sweep, struct module *module, bool only_labels)
{
	bool hidden_entries = has_hidden_entries(sweep), found = false, starts_run = true;

	ARRAY_FOREACH (struct swept, swept, sweep->instructions) {
		bool is_padding = swept->instruction.kind == INSTRUCTION_PADDING;

		if (!swept->is_code &&
		    (swept->is_referenced || (starts_run && !is_padding && !only_labels)) &&
		    is_run_of_code(sweep, module, swept, hidden_entries && swept->is_referenced)) {
			swept->is_target = found = true;
			mark_reachable(sweep, swept);
		}
		starts_run = ends_run(swept) || (starts_run && is_padding);
	}
	return found;
}

static void judge_the_rest(struct sweep *sweep, struct module *module, bool holds_data)
{
	while (!holds_data && mark_unreached_runs(sweep, module, true))
		continue;
	ARRAY_FOREACH (const struct swept, swept, sweep->instructions)
		holds_data |= swept->is_referenced && !swept->is_code;
	if (!holds_data && !has_hidden_entries(sweep))
		mark_unreached_runs(sweep, module, false);
	bool hidden_entries = has_hidden_entries(sweep);

	ARRAY_FOREACH (struct swept, swept, sweep->instructions) {
		enum instruction_kind kind = swept->instruction.kind;

		if (hidden_entries && !holds_data)
			swept->is_code = true;
		else if (!swept->is_code && holds_data &&
			 (kind == INSTRUCTION_CALL || kind == INSTRUCTION_RETURN))
			sweep->has_doubtful_calls = true;
	}
}

struct sweep *sweep_new(struct function *function)
{
	struct module *module = function->module;
	const struct code_range *range = frames_range_at(module_frames(module), function->address);
	bool holds_data = false;

	if (!range || range->is_thumb)
		return NULL;
	AUTO(sweep) struct sweep *sweep = g_new0(struct sweep, 1);
	struct code_range own = *range;

	sweep->instructions = g_array_sized_new(FALSE, FALSE, sizeof(struct swept), own.size / 3);
	sweep->pieces = ARRAY_NEW(struct code_range);
	own.start = function->address;
	own.size = MIN(function->size, range->start + range->size - own.start);
	add_piece(sweep, &own);
	for (const GSList *cold = symtab_cold_pieces(module->symtab, own.start); cold;
	     cold = cold->next)
		add_piece(sweep,
			  frames_range_at(module->frames, ((struct symbol *)cold->data)->address));
	if (!decode_pieces(sweep, function) || !mark_targets(sweep, function, &holds_data))
		return NULL;
	mark_reachable(sweep, sweep_at(sweep, function->address));
	judge_the_rest(sweep, module, holds_data);
	return TAKE(sweep);
}
