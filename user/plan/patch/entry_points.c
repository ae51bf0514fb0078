#include "user/plan/patch/entry_points.h"

#include <string.h>

#include "arch/common/stubs.h"
#include "user/binary/landing_pads.h"
#include "user/plan/model/plan.h"

/* Nothing says how long a table is, and some of its entries may lead out of the function. */
#define MAX_MISSES_IN_TABLE 64

static bool mark(struct sweep *sweep, uint64_t address)
{
	struct swept *swept = sweep_contains(sweep, address) ? sweep_at(sweep, address) : NULL;

	if (swept)
		swept->is_target = true;
	return swept;
}

/* Reads data as if it were a table of labels, or of their distances from it. */
static bool mark_table(struct sweep *sweep, const struct binary *binary, uint64_t table,
		       bool is_relative)
{
	unsigned size = is_relative ? sizeof(int32_t) : binary->arch->word_bytes;
	unsigned labels = 0;
	const struct segment *segment = binary_segment_at(binary, table);
	const uint8_t *at = binary_bytes(binary, table, 0);
	const uint8_t *end = at + (segment->address + segment->size - table);

	for (unsigned misses = 0; misses < MAX_MISSES_IN_TABLE && at + size <= end; at += size) {
		uint64_t entry = 0;

		memcpy(&entry, at, size);
		bool is_label = mark(sweep, is_relative ? table + (int32_t)entry : entry);

		misses = is_label ? 0 : misses + 1;
		labels += is_label;
	}
	return labels > 1;
}

static bool mark_tables(struct sweep *sweep, struct module *module)
{
	bool has_jump = false, has_switch = false, has_goto = false, has_label = false;
	bool has_distances = false, has_addresses = false;

	ARRAY_FOREACH (const struct swept, swept, sweep->instructions) {
		const struct instruction *jump = &swept->instruction;

		has_label |= swept->is_referenced;
		if (!swept->is_code || jump->kind != INSTRUCTION_JUMP || !jump->indirect)
			continue;
		has_jump = true;
		has_switch |= jump->switch_jump;
		/* With its frame gone, it is a tail call unless a table shows otherwise. */
		has_goto |= !jump->switch_jump && !frames_is_bare_at(module->frames, jump->address);
	}
	if (!has_jump)
		return true;
	ARRAY_FOREACH (const struct swept, swept, sweep->instructions) {
		uint64_t table = swept->instruction.reference;

		if (!binary_segment_at(module->binary, table) || sweep_contains(sweep, table))
			continue;
		has_distances |= mark_table(sweep, module->binary, table, true);
		has_addresses |= mark_table(sweep, module->binary, table, false);
	}
	/* Any distance may be added to a label whose address is taken. */
	return !has_label && (!has_switch || has_distances || has_addresses) &&
	       (!has_goto || has_addresses);
}

static bool mark_landing_pads(struct sweep *sweep, const struct binary *binary)
{
	g_autoptr(GArray) pads = ARRAY_NEW(struct landing_pad);
	bool are_known = true;

	ARRAY_FOREACH (const struct code_range, piece, sweep->pieces)
		are_known &= landing_pads_read(binary, piece, pads);
	ARRAY_FOREACH (const struct landing_pad, pad, pads)
		are_known &= mark(sweep, pad->pad);
	return are_known;
}

/* Assembly can have several names for places in one range. */
static void mark_symbols(struct sweep *sweep, const struct symtab *symtab)
{
	GArray *symbols = symtab_symbols(symtab);

	ARRAY_FOREACH (const struct code_range, piece, sweep->pieces) {
		for (size_t i = array_count_up_to(symbols, piece->start);
		     i < symbols->len &&
		     g_array_index(symbols, struct symbol, i).address < piece->start + piece->size;
		     i++)
			mark(sweep, g_array_index(symbols, struct symbol, i).address);
	}
}

bool entry_points_mark(struct sweep *sweep, struct module *module)
{
	mark_symbols(sweep, module->symtab);
	return mark_tables(sweep, module) && mark_landing_pads(sweep, module->binary);
}

static void note_target(void *bitmap, G_GNUC_UNUSED uint64_t from, uint64_t to)
{
	code_bitmap_set(bitmap, to, 1, true);
}

/* Assembly jumps into the middle of other functions, as mempcpy does into memmove. */
static const struct code_bitmap *far_targets(struct module *module)
{
	struct code_bitmap *targets = &module->plan->far_targets;
	const struct binary *binary = module->binary;
	GElf_Rela relocation;

	if (targets->bits)
		return targets;
	Elf_Data *relocations = elf_section_data(binary->elf, ".rela.dyn");

	*targets = code_bitmap_new(binary);
	ARRAY_FOREACH (const struct segment, segment, binary->segments) {
		if (segment->executable && segment->size)
			binary->arch->stubs->guess_far_branches(
				binary_bytes(binary, segment->address, segment->size),
				segment->size, segment->address, note_target, targets);
	}
	/* Some linkers leave a table of labels empty for the loader to fill in. */
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++)
		code_bitmap_set(targets, relocation.r_addend, !GELF_R_SYM(relocation.r_info), true);
	return targets;
}

void entry_points_prepare(struct module *module)
{
	far_targets(module);
}

struct near_search {
	struct module *module;
	const struct sweep *sweep;
	bool has_found;
};

/* Code that cannot be decoded from its start may hold any instruction. */
static bool may_hold_branch(struct module *module, uint64_t from, uint64_t to)
{
	const struct code_range *range = frames_range_at(module_frames(module), from);

	if (!range)
		return true;
	struct code_reader reader = module_reader(module, range->start, range->start + range->size);
	struct instruction instruction = { 0 };

	while (reader.next <= from) {
		if (!code_read(&reader, &instruction))
			return true;
	}
	return instruction.target == to;
}

static void check_near_branch(void *context, uint64_t from, uint64_t to)
{
	struct near_search *search = context;

	if (!search->has_found && !(search->sweep && sweep_contains(search->sweep, from)))
		search->has_found = may_hold_branch(search->module, from, to);
}

bool entry_points_from_elsewhere(struct module *module, const struct sweep *sweep, uint64_t start,
				 uint64_t end)
{
	const struct binary *binary = module->binary;
	const struct stub_ops *ops = binary->arch->stubs;
	const struct segment *segment = binary_segment_at(binary, start);
	uint64_t margin = ops->near_reach + 3 * ops->near_jump_bytes;
	struct near_search search = { module, sweep, false };

	if (start >= end)
		return false;
	if (!segment || code_bitmap_has_any(far_targets(module), start, end))
		return true;
	uint64_t first = start - MIN(margin, start - segment->address);
	uint64_t size = MIN(end + margin, segment->address + segment->size) - first;

	ops->guess_near_branches(binary_bytes(binary, first, size), size, first, start, end,
				 check_near_branch, &search);
	return search.has_found;
}
