#include "user/plan/patch/patches.h"

#include <string.h>

#include "arch/common/stubs.h"
#include "schema/stubs.h"
#include "user/plan/patch/entry_points.h"
#include "user/plan/patch/limits.h"

#define MAX_PATCH_BYTES 160
#define MAX_INSTRUCTION_BYTES 15
/* How many instructions before and after a probe are tried */
#define MAX_BEFORE 16
#define MAX_AFTER 4
/* Enough for the pushes of any prologue. */
#define MAX_PROLOGUE 16
/* An instruction that may fault counts as so many others, since the fault would be the stub's. */
#define FAULT_WEIGHT 8

struct chooser {
	struct patched_code *code;
	struct module *module;
	const struct stub_ops *ops;
	const struct patch_timing *timing;
	GPtrArray *added;
	bool keeps_faults;
	/* Of the current function */
	struct function *function;
	const struct segment *segment;
	struct sweep *sweep; /* NULL until it is needed, and if its entries are not all known */
	bool is_swept;
	bool is_idle;
	unsigned first_added;
};

struct patched_code patched_code_new(struct module *module)
{
	return (struct patched_code){ module, code_bitmap_new(module->binary), table_new(NULL) };
}

struct patched_code patched_code_copy(const struct patched_code *code)
{
	struct patched_code copy = { code->module, code_bitmap_copy(code->taken), table_new(NULL) };

	VALUES_FOREACH (struct patch, patch, code->patches)
		g_hash_table_insert(copy.patches, KEY(patch->start), patch);
	return copy;
}

void patched_code_clear(struct patched_code *code)
{
	g_free(code->taken.bits);
	g_hash_table_unref(code->patches);
}

struct patch *patched_code_find(const struct patched_code *code, uint64_t address)
{
	for (uint64_t start = address;
	     address - start <= MAX_PATCH_BYTES && code_bitmap_has(&code->taken, start); start--) {
		struct patch *patch = g_hash_table_lookup(code->patches, KEY(start));

		if (patch)
			return address < start + patch->size + patch->reaches_end ? patch : NULL;
	}
	return NULL;
}

bool patched_code_is_island(const struct patched_code *code, uint64_t address)
{
	if (!code_bitmap_has(&code->taken, address) ||
	    g_hash_table_contains(code->patches, KEY(address)))
		return false;
	unsigned reach = code->module->binary->arch->stubs->near_reach + MAX_PATCH_BYTES;

	for (uint64_t start = address - reach; start != address + reach; start++) {
		const struct patch *patch = g_hash_table_lookup(code->patches, KEY(start));

		if (patch && patch->island == address)
			return true;
	}
	return false;
}

static void set_taken(struct patched_code *code, const struct patch *patch, bool is_taken)
{
	code_bitmap_set(&code->taken, patch->start,
			MAX(patch->size + patch->reaches_end, patch->overwritten), is_taken);
}

void patched_code_remove(struct patched_code *code, const struct patch *patch)
{
	set_taken(code, patch, false);
	g_hash_table_remove(code->patches, KEY(patch->start));
}

void patch_free(void *patch)
{
	g_slist_free(((struct patch *)patch)->rows);
	g_free(patch);
}

bool patches_are_alike(const struct patch *a, const struct patch *b)
{
	return a->module == b->module && a->start == b->start && a->size == b->size &&
	       a->form == b->form && a->island == b->island && a->reaches_end == b->reaches_end;
}

static void add(struct chooser *chooser, const struct patch *chosen)
{
	struct patch *patch = g_memdup2(chosen, sizeof(*chosen));

	patch->module = chooser->module;
	patch->is_live = !chooser->is_idle;
	set_taken(chooser->code, patch, true);
	g_hash_table_insert(chooser->code->patches, KEY(patch->start), patch);
	g_ptr_array_add(chooser->added, patch);
}

static bool is_free(const struct chooser *chooser, uint64_t start, uint64_t end)
{
	return !code_bitmap_has_any(&chooser->code->taken, start, end);
}

/* A tracer that is killed in the middle of a write leaves only whole pages written. */
static bool is_in_one_page(uint64_t start, unsigned size)
{
	return start % STUB_PAGE_BYTES + size <= STUB_PAGE_BYTES;
}

static bool can_move(const struct chooser *chooser, const struct instruction *instruction)
{
	return instruction->is_movable && !(chooser->keeps_faults && instruction->may_fault);
}

static bool falls_through(const struct instruction *instruction)
{
	return instruction->kind < INSTRUCTION_CALL || instruction->kind == INSTRUCTION_BRANCH;
}

static bool decode(const struct chooser *chooser, uint64_t address, struct instruction *out)
{
	struct code_reader reader =
		module_reader(chooser->module, address, address + MAX_INSTRUCTION_BYTES);

	reader.segment = chooser->segment;
	return code_read(&reader, out);
}

static struct patch patch_of(const struct chooser *chooser, const struct instruction *first,
			     const struct instruction *last)
{
	struct patch patch = { .start = first->address,
			       .size = last->address + last->size - first->address,
			       .form = last->kind == INSTRUCTION_CALL ? PATCH_CALL : PATCH_JUMP };

	patch.overwritten = patch.form == PATCH_CALL ? patch.size : chooser->ops->jump_bytes;
	/* The kernel's breakpoint has to cover it while it is written. */
	patch.is_whole = first->size >= patch.overwritten && first->fit != FIT_REFUSED;
	return patch;
}

/* Nothing can land inside an instruction, so this needs no knowledge of the function. */
static bool patch_alone(struct chooser *chooser, uint64_t address)
{
	struct instruction instruction;

	if (!decode(chooser, address, &instruction) || !can_move(chooser, &instruction) ||
	    instruction.size < chooser->ops->jump_bytes)
		return false;
	struct patch patch = patch_of(chooser, &instruction, &instruction);

	if (!(chooser->is_idle || patch.is_whole) || !is_in_one_page(address, patch.overwritten) ||
	    !is_free(chooser, address, address + patch.size))
		return false;
	add(chooser, &patch);
	return true;
}

static bool may_be_entered(const struct chooser *chooser, uint64_t start, uint64_t end)
{
	const struct patch_timing *timing = chooser->timing;

	return entry_points_from_elsewhere(chooser->module, chooser->sweep, start, end) ||
	       (timing && chooser->is_idle && timing->was_interrupted(timing->context, start, end));
}

/* No table can lead into a prologue, since the push that follows would be repeated. */
static bool precedes_push(const struct chooser *chooser, struct instruction instruction)
{
	for (unsigned count = 0; count < MAX_PROLOGUE && instruction.kind == INSTRUCTION_PLAIN;
	     count++) {
		/* The only plain instruction that the kernel emulates is a push. */
		if (instruction.fit == FIT_EMULATED)
			return true;
		if (!decode(chooser, instruction.address + instruction.size, &instruction))
			break;
	}
	return false;
}

static bool may_jump_by_table(const struct chooser *chooser)
{
	const struct function *function = chooser->function;
	const uint8_t *bytes =
		binary_bytes(chooser->module->binary, function->address, function->size);

	return !bytes || chooser->ops->may_jump_indirectly(bytes, function->size);
}

/* Most of a large program's functions never run, so their entries are patched without a sweep. */
static bool patch_start(struct chooser *chooser, uint64_t address)
{
	const struct function *function = chooser->function;
	struct instruction first, last;

	if (!chooser->is_idle || !function->plan->is_deferred || !decode(chooser, address, &first))
		return false;
	for (last = first; last.address + last.size < address + chooser->ops->jump_bytes;) {
		if (!can_move(chooser, &last) || !falls_through(&last) ||
		    !decode(chooser, last.address + last.size, &last))
			return false;
	}
	struct patch patch = patch_of(chooser, &first, &last);

	if (!can_move(chooser, &last) || patch.size > function->size ||
	    patch.overwritten > MAX_INSTRUCTION_BYTES ||
	    !is_in_one_page(address, patch.overwritten) ||
	    !is_free(chooser, address, address + patch.size) ||
	    (!precedes_push(chooser, last) && may_jump_by_table(chooser)) ||
	    may_be_entered(chooser, address + 1, last.address + 1))
		return false;
	add(chooser, &patch);
	return true;
}

static struct swept *swept_at(struct chooser *chooser, uint64_t address)
{
	if (!chooser->is_swept && !chooser->function->import &&
	    skip_reason_of(chooser->function) <= SKIP_RUNTIME) {
		struct module_plan *plan = chooser->module->plan;

		chooser->sweep = plan->swept == chooser->function && plan->kept_sweep
					 ? TAKE(plan->kept_sweep)
					 : sweep_new(chooser->function);
		if (chooser->sweep && !entry_points_mark(chooser->sweep, chooser->module))
			sweep_free(TAKE(chooser->sweep));
	}
	chooser->is_swept = true;
	return chooser->sweep ? sweep_at(chooser->sweep, address) : NULL;
}

/* Whether the next instruction runs after this one, and in no other way. */
static bool leads_on(const struct swept *swept)
{
	return falls_through(&swept->instruction) && !swept->ends_piece && swept[1].is_code &&
	       !swept[1].is_target;
}

/* Whether these bytes, which no instruction falls into, are padding that nothing leads to. */
static bool is_padding(const struct chooser *chooser, uint64_t start, uint64_t end)
{
	struct module *module = chooser->module;
	struct instruction instruction;

	for (uint64_t at = start; at < end; at += instruction.size) {
		const struct swept *swept = sweep_at(chooser->sweep, at);
		const struct symbol *symbol = swept ? NULL : symtab_find(module->symtab, at);

		if (!decode(chooser, at, &instruction) ||
		    !(instruction.kind == INSTRUCTION_PADDING ||
		      (instruction.kind == INSTRUCTION_TRAP && !swept)) ||
		    (swept ? swept->is_target
			   : frames_range_at(module->frames, at) ||
				     (symbol && symbol->address == at)))
			return false;
	}
	return is_free(chooser, start, end) && !may_be_entered(chooser, start, end);
}

static bool has_padding_after(const struct chooser *chooser, const struct instruction *last,
			      uint64_t end)
{
	return (last->kind == INSTRUCTION_JUMP || last->kind == INSTRUCTION_RETURN) &&
	       is_padding(chooser, last->address + last->size, end);
}

static bool is_safe(const struct chooser *chooser, const struct patch *patch,
		    const struct instruction *last)
{
	uint64_t end = patch->start + patch->size;

	return patch->size <= MAX_PATCH_BYTES && patch->overwritten <= MAX_INSTRUCTION_BYTES &&
	       (chooser->is_idle || patch->is_whole) &&
	       is_in_one_page(patch->start, patch->overwritten) &&
	       is_free(chooser, patch->start, end + patch->reaches_end) &&
	       (patch->size >= patch->overwritten ||
		has_padding_after(chooser, last, patch->start + patch->overwritten)) &&
	       !may_be_entered(chooser, patch->start + 1,
			       (patch->reaches_end ? end : last->address) + 1);
}

/* Finds the run of instructions around the probe that is safest to move. `near` needs less room. */
static bool find_run(const struct chooser *chooser, const struct swept *probed, bool near,
		     struct patch *best)
{
	const struct swept *all = (const struct swept *)chooser->sweep->instructions->data;
	unsigned best_weight = G_MAXUINT;

	for (const struct swept *first = probed; probed - first <= MAX_BEFORE; first--) {
		unsigned weight = 0;

		for (const struct swept *last = first;
		     last - probed <= MAX_AFTER && can_move(chooser, &last->instruction); last++) {
			struct patch patch =
				patch_of(chooser, &first->instruction, &last->instruction);

			weight += last->instruction.may_fault ? FAULT_WEIGHT : 1;
			if (weight >= best_weight)
				break;
			patch.reaches_end = last + 1 == probed;
			if (near && patch.form == PATCH_JUMP) {
				patch.form = PATCH_NEAR_JUMP;
				patch.overwritten = chooser->ops->near_jump_bytes;
				patch.is_whole = false;
			}
			if (last + 1 >= probed && near == (patch.form == PATCH_NEAR_JUMP) &&
			    (patch.form != PATCH_CALL || patch.size >= chooser->ops->jump_bytes) &&
			    is_safe(chooser, &patch, &last->instruction)) {
				*best = patch;
				best_weight = weight;
			}
			if (!leads_on(last))
				break;
		}
		if (first == all || !first[-1].is_code || !leads_on(first - 1))
			break;
	}
	return best_weight < G_MAXUINT;
}

/* The patch of the probe before may have taken the room, and can then run on to this one. */
static bool extend_last_patch(struct chooser *chooser, const struct swept *probed)
{
	GPtrArray *added = chooser->added;
	struct patch *patch =
		added->len > chooser->first_added ? added->pdata[added->len - 1] : NULL;
	const struct swept *swept = patch ? sweep_at(chooser->sweep, patch->start) : NULL;
	uint64_t address = probed->instruction.address;

	if (!swept || swept >= probed || address - patch->start > MAX_PATCH_BYTES)
		return false;
	for (; swept < probed; swept++) {
		if (!can_move(chooser, &swept->instruction) || !leads_on(swept))
			return false;
	}
	if (!is_free(chooser, patch->start + patch->size + patch->reaches_end, address + 1) ||
	    may_be_entered(chooser, patch->start + 1, address + 1))
		return false;
	patch->size = address - patch->start;
	patch->reaches_end = true;
	set_taken(chooser->code, patch, true);
	return true;
}

static void patch_directly(struct chooser *chooser, uint64_t address)
{
	struct patch patch;

	if (patch_alone(chooser, address) || patch_start(chooser, address))
		return;
	const struct swept *probed = swept_at(chooser, address);

	if (probed && find_run(chooser, probed, false, &patch))
		add(chooser, &patch);
	else if (probed)
		extend_last_patch(chooser, probed);
}

/* Moves a run that has room for two jumps, its own and the island. Returns the island, or 0. */
static uint64_t make_island(struct chooser *chooser, const struct swept *first, bool allows_faults)
{
	unsigned jump_bytes = chooser->ops->jump_bytes;

	for (const struct swept *last = first;
	     last->is_code && can_move(chooser, &last->instruction) &&
	     last->instruction.kind != INSTRUCTION_CALL &&
	     (allows_faults || !last->instruction.may_fault);
	     last++) {
		struct patch patch = patch_of(chooser, &first->instruction, &last->instruction);

		if (patch.size >= 2 * jump_bytes) {
			if (!is_in_one_page(patch.start, 2 * jump_bytes) ||
			    !is_safe(chooser, &patch, &last->instruction))
				return 0;
			patch.is_whole = false;
			add(chooser, &patch);
			return patch.start + jump_bytes;
		}
		if (!leads_on(last))
			break;
	}
	return 0;
}

/* A signal may stop a thread on the island, and its handler may walk the stack. */
static bool unwinds_alike(const struct chooser *chooser, uint64_t from, uint64_t island)
{
	struct frames *frames = module_frames(chooser->module);
	struct frame_rule here, there;

	return !frames_range_at(frames, island) ||
	       (frames_rule_at(frames, from, &here) && frames_rule_at(frames, island, &there) &&
		memcmp(&here, &there, sizeof(here)) == 0);
}

enum island_kind {
	IN_PADDING,
	IN_MOVED_CODE,
	IN_CODE_THAT_MAY_FAULT,
	ISLAND_KINDS,
};

static uint64_t find_island(struct chooser *chooser, uint64_t from)
{
	GArray *all = chooser->sweep->instructions;
	unsigned jump_bytes = chooser->ops->jump_bytes, reach = chooser->ops->near_reach;

	for (enum island_kind kind = IN_PADDING; kind < ISLAND_KINDS; kind++) {
		for (size_t i = array_count_up_to(all, from - reach); i < all->len; i++) {
			const struct swept *swept = &g_array_index(all, struct swept, i);
			uint64_t start = swept->instruction.address;
			uint64_t end = start + swept->instruction.size, island = 0;

			if (MAX(end, start + jump_bytes) > from + reach)
				break;
			if (kind != IN_PADDING && unwinds_alike(chooser, from, start + jump_bytes))
				island =
					make_island(chooser, swept, kind == IN_CODE_THAT_MAY_FAULT);
			else if (kind == IN_PADDING && swept->is_code &&
				 is_in_one_page(end, jump_bytes) &&
				 has_padding_after(chooser, &swept->instruction,
						   end + jump_bytes) &&
				 unwinds_alike(chooser, from, end))
				island = end;
			if (island)
				return island;
		}
	}
	return 0;
}

static void patch_by_island(struct chooser *chooser, uint64_t address)
{
	const struct swept *probed = chooser->is_idle ? swept_at(chooser, address) : NULL;
	struct patch patch;

	if (!probed || !find_run(chooser, probed, true, &patch))
		return;
	set_taken(chooser->code, &patch, true);
	patch.island = find_island(chooser, patch.start);
	set_taken(chooser->code, &patch, false);
	if (!patch.island)
		return;
	code_bitmap_set(&chooser->code->taken, patch.island, chooser->ops->jump_bytes, true);
	add(chooser, &patch);
}

static void take_for_uprobe(struct chooser *chooser, const struct probe *probe)
{
	code_bitmap_set(&chooser->code->taken, probe->address, 1, true);
}

static void choose_in_function(struct chooser *chooser, struct probe **probes, unsigned count)
{
	void (*const ways[])(struct chooser *, uint64_t) = { patch_directly, patch_by_island };
	const struct patch_timing *timing = chooser->timing;

	chooser->function = probes[0]->owner;
	chooser->segment = binary_segment_at(chooser->module->binary, probes[0]->address);
	chooser->is_swept = false;
	chooser->is_idle = !timing || timing->is_idle(timing->context, chooser->function);
	chooser->first_added = chooser->added->len;
	for (size_t way = 0; way < G_N_ELEMENTS(ways); way++) {
		for (unsigned i = 0; i < count; i++) {
			if (!code_bitmap_has(&chooser->code->taken, probes[i]->address))
				ways[way](chooser, probes[i]->address);
		}
	}
	for (unsigned i = 0; i < count; i++)
		take_for_uprobe(chooser, probes[i]);
	sweep_free(TAKE(chooser->sweep));
}

static int compare_probes(const void *left, const void *right)
{
	const struct probe *a = *(struct probe *const *)left, *b = *(struct probe *const *)right;

	return COMPARE(a->owner->address, b->owner->address) ?: COMPARE(a->address, b->address);
}

void patches_choose(struct patched_code *code, GPtrArray *probes, const struct patch_timing *timing,
		    GPtrArray *added)
{
	struct chooser chooser = {
		code,	code->module, code->module->binary->arch->stubs,
		timing, added,	      .keeps_faults = module_keeps_faults(code->module)
	};
	struct probe **all = (struct probe **)probes->pdata;

	POINTERS_FOREACH (const struct probe, probe, probes) {
		if (!probe_can_be_patched(probe))
			take_for_uprobe(&chooser, probe);
	}
	g_ptr_array_sort(probes, compare_probes);
	for (unsigned start = 0, end = 0; start < probes->len; start = end) {
		while (end < probes->len && all[end]->owner == all[start]->owner)
			end++;
		choose_in_function(&chooser, all + start, end - start);
	}
}
