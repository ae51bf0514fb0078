#include "user/plan/sites/body.h"

#include "user/base/containers.h"
#include "user/plan/sites/sweep.h"

#define MAX_SLIDE 24
#define MAX_INSTRUCTION_BYTES 15
#define CALLBACK_WORDS 4

static struct probe_point point_of(const struct instruction *instruction)
{
	return (struct probe_point){ instruction->fit == FIT_REFUSED ? 0 : instruction->address,
				     instruction->fit };
}

/* A predicated instruction would trap even when it does not run, so it gets no probe here. */
static struct probe_point certain_point_of(const struct instruction *instruction)
{
	return instruction->is_predicated ? (struct probe_point){ 0 } : point_of(instruction);
}

/* Where only symbols can tell ARM code from Thumb, a stub is known by its instructions. */
static bool is_stub_jump(struct module *module, uint64_t address)
{
	if (!imports_in_plt(module_imports(module), address))
		return false;
	ARRAY_FOREACH (const struct import, import, imports_all(module->imports)) {
		if (import->stub_jump == address)
			return true;
	}
	return false;
}

static bool in_one_function(struct module *module, uint64_t first, uint64_t second)
{
	const struct code_range *range = frames_range_at(module_frames(module), first);
	const struct symbol *symbol = symtab_find(module->symtab, first);

	return range ? range == frames_range_at(module->frames, second)
		     : symbol && symbol == symtab_find(module->symtab, second);
}

struct probe_point point_at(struct module *module, uint64_t address)
{
	const struct arch_ops *arch = module->binary->arch;
	struct code_reader reader = module_reader(module, address, address + MAX_INSTRUCTION_BYTES);
	const struct symbol *symbol = symtab_find(module->symtab, address);
	struct instruction instruction;

	if (arch->has_thumb && is_stub_jump(module, address))
		return (struct probe_point){ address, FIT_STEPPED };
	if ((symbol && symbol->is_thumb) || !code_read(&reader, &instruction))
		return (struct probe_point){ 0 };
	if (instruction.fit == FIT_REFUSED && instruction.does_nothing &&
	    in_one_function(module, address, reader.next))
		return point_at(module, reader.next);
	return certain_point_of(&instruction);
}

/*
 * The first emulated instruction that must run after `start`, since that costs a quarter of a
 * stepped one. The end of the block comes next best: it may have a probe already. An entry
 * probe reads the link register, so it stays ahead of any change to that.
 */
static struct probe_point slide(const struct swept *start, bool is_entry)
{
	struct probe_point fallback = { 0 };

	for (const struct swept *swept = start; swept->is_code; swept++) {
		const struct instruction *instruction = &swept->instruction;
		bool ends_block =
			instruction->kind >= INSTRUCTION_CALL && !instruction->does_nothing;

		/* A probe on a loop's head would fire on every round. */
		if (fallback.address && (swept->is_target || swept - start > MAX_SLIDE))
			break;
		struct probe_point point = certain_point_of(instruction);

		if (point.address && (point.fit == FIT_EMULATED || ends_block))
			return point;
		if (!fallback.address)
			fallback = point;
		if (ends_block || swept->ends_piece || (is_entry && instruction->changes_link) ||
		    (instruction->kind == INSTRUCTION_SLOW && fallback.address))
			break;
	}
	return fallback;
}

static bool is_label_table(const struct sweep *sweep, const struct binary *binary,
			   const struct instruction *jump)
{
	return jump->operand.base == REGISTER_NONE && jump->operand.index != REGISTER_NONE &&
	       sweep_contains(sweep, binary_word_at(binary, jump->reference));
}

static bool leaves_function(const struct sweep *sweep, const struct function *function,
			    const struct instruction *instruction)
{
	if (instruction->kind == INSTRUCTION_CALL)
		return instruction->target == function->address ||
		       !sweep_contains(sweep, instruction->target);
	if (!instruction->indirect)
		return !sweep_contains(sweep, instruction->target);
	return !instruction->switch_jump &&
	       !is_label_table(sweep, function->module->binary, instruction) &&
	       frames_is_bare_at(function->module->frames, instruction->address);
}

/* Whether control can come here only through the instructions that computed its reference. */
static bool is_sure_of_reference(const struct swept *swept, const struct swept *first)
{
	unsigned age = swept->instruction.reference_age;

	if (age == REFERENCE_GUESSED || age > (size_t)(swept - first))
		return false;
	for (; age && !swept->is_target && swept[-1].is_code; age--)
		swept--;
	return !age;
}

static void find_target(struct site *site, struct module *module, const struct swept *swept,
			const struct swept *first)
{
	const struct instruction *instruction = &swept->instruction;
	const struct imports *imports = module_imports(module);
	uint8_t pc = module->binary->arch->pc_register;

	site->operand = instruction->operand;
	if (!instruction->indirect) {
		site->target = instruction->target;
		site->import = imports_by_stub(imports, instruction->target);
		site->operand = (struct operand){ .base = pc,
						  .index = REGISTER_NONE,
						  .displacement = site->target - site->at.address };
	} else if (instruction->operand.base == pc ||
		   (instruction->reference_age && is_sure_of_reference(swept, first))) {
		site->import = imports_by_slot(imports, instruction->reference);
	}
	if (site->import)
		site->operand =
			(struct operand){ .base = pc,
					  .index = REGISTER_NONE,
					  .in_memory = true,
					  .displacement = site->import->slot - site->at.address };
}

/* False if the kernel would not take the probes that the call needs. */
static bool place_call(struct site *site, const struct swept *call, bool is_first)
{
	/* The ABI pads calls to __tls_get_addr with prefixes that the kernel refuses. */
	if (!site->at.address && !is_first && !call->is_target && call[-1].is_code &&
	    call[-1].instruction.only_loads_address &&
	    (!call->instruction.indirect || call->instruction.reference)) {
		site->at = point_of(&call[-1].instruction);
		site->at_is_early = true;
	}
	if (call->ends_piece || !call[1].is_code || call[1].instruction.kind == INSTRUCTION_TRAP)
		return true;
	site->resume = slide(call + 1, false);
	site->resume_is_shared =
		call[1].is_target || call[1].instruction.kind == INSTRUCTION_PADDING;
	return site->resume.address;
}

/* The kernel refuses a return that authenticates, so an instruction just before it stands in. */
static void place_before_return(struct site *site, const struct swept *swept,
				const struct swept *first)
{
	while (!site->at.address && swept > first && !swept->is_target && swept[-1].is_code &&
	       swept[-1].instruction.kind < INSTRUCTION_SLOW) {
		swept--;
		site->at = certain_point_of(&swept->instruction);
		site->at_is_early |= !swept->instruction.only_unwinds;
	}
}

static void add_site(struct body *body, const struct sweep *sweep, struct function *function,
		     const struct swept *swept)
{
	const struct instruction *instruction = &swept->instruction;
	const struct swept *first = (const struct swept *)sweep->instructions->data;
	struct site site = {
		.end = instruction->address + instruction->size,
		.at = point_of(instruction),
		.kind = instruction->kind == INSTRUCTION_CALL	  ? SITE_CALL
			: instruction->kind == INSTRUCTION_RETURN ? SITE_LEAVE
								  : SITE_TAIL,
		.condition = instruction->is_predicated ? CONDITION_ALWAYS : instruction->condition,
	};

	if (site.kind != SITE_LEAVE && !leaves_function(sweep, function, instruction)) {
		/* A retpoline that was inlined leaves by a return. */
		body->has_unprobed_sites |=
			site.kind == SITE_CALL &&
			code_is_retpoline(function->module->binary, instruction->address);
		return;
	}
	/* The kernel also refuses a tail call to the very next byte, which it takes for a NOP. */
	if ((site.kind == SITE_LEAVE && !instruction->is_predicated) || instruction->does_nothing)
		place_before_return(&site, swept, first);
	if ((site.kind == SITE_CALL && !place_call(&site, swept, swept == first)) ||
	    !site.at.address) {
		body->has_unprobed_sites = true;
		return;
	}
	if (site.kind != SITE_LEAVE)
		find_target(&site, function->module, swept, first);
	g_array_append_val(body->sites, site);
}

/* Linkers for Arm put constants and headers in the code's segment, so that proves little. */
static bool may_be_function(struct module *module, uint64_t address)
{
	if (module->binary->arch->link_register == REGISTER_NONE)
		return binary_is_code(module->binary, address);
	const struct code_range *range = frames_range_at(module->frames, address);

	return range && range->start == address;
}

/* A callback is named in the code, or at the start of a structure such as struct sigaction. */
static void add_references(struct body *body, struct module *module, uint64_t address)
{
	uint64_t word_bytes = module->binary->arch->word_bytes;

	if (may_be_function(module, address)) {
		g_array_append_val(body->references, address);
		return;
	}
	for (unsigned i = 0; address && address % word_bytes == 0 && i < CALLBACK_WORDS; i++) {
		uint64_t word = binary_word_at(module->binary, address + i * word_bytes);

		if (may_be_function(module, word))
			g_array_append_val(body->references, word);
	}
}

/* Assembly can also return by an indirect jump, or by running on into the next function. */
static bool may_return_through(const struct swept *swept)
{
	enum instruction_kind kind = swept->instruction.kind;

	return kind == INSTRUCTION_RETURN ||
	       (kind == INSTRUCTION_JUMP && swept->instruction.indirect) ||
	       (swept->ends_piece && (kind < INSTRUCTION_CALL || kind == INSTRUCTION_BRANCH));
}

static struct body *body_new(const struct sweep *sweep, struct function *function)
{
	struct body *body = g_new0(struct body, 1);

	body->entry = slide(sweep_at(sweep, function->address), true);
	body->sites = ARRAY_NEW(struct site);
	body->references = ARRAY_NEW(uint64_t);
	body->has_unprobed_sites = sweep->has_doubtful_calls;
	ARRAY_FOREACH (const struct swept, swept, sweep->instructions) {
		const struct instruction *instruction = &swept->instruction;

		if (!swept->is_code)
			continue;
		if (instruction->kind != INSTRUCTION_CALL &&
		    instruction->target >= function->address &&
		    instruction->target <= body->entry.address)
			function->plan->loops_to_entry = true;
		if (instruction->kind >= INSTRUCTION_CALL && instruction->kind != INSTRUCTION_TRAP)
			add_site(body, sweep, function, swept);
		else
			add_references(body, function->module, instruction->reference);
		body->may_return |= may_return_through(swept);
	}
	body->may_return |= body->has_unprobed_sites;
	ARRAY_FOREACH (const struct site, site, body->sites) {
		body->may_return |= site->kind == SITE_TAIL;
		function->plan->loops_to_entry |=
			site->kind == SITE_TAIL && !site->target && !site->import;
	}
	return body;
}

const struct body *function_body(struct function *function)
{
	if (function->plan->body || function->import || skip_reason_of(function) > SKIP_RUNTIME)
		return function->plan->body;
	AUTO(sweep) struct sweep *sweep = sweep_new(function);
	struct module_plan *module_plan = function->module->plan;

	if (sweep)
		function->plan->body = body_new(sweep, function);
	else if (!skip_reason_of(function))
		function->plan->skip_reason = SKIP_UNSURE;
	if (function->plan->body_number && module_plan->expects_stubs) {
		sweep_free(module_plan->kept_sweep);
		module_plan->kept_sweep = TAKE(sweep);
		module_plan->swept = function;
	}
	return function->plan->body;
}

void function_forget_body(struct function *function)
{
	body_free(TAKE(function->plan->body));
}

void body_free(struct body *body)
{
	if (!body)
		return;
	g_array_unref(body->sites);
	g_array_unref(body->references);
	g_free(body);
}

const struct site *body_call_before(const struct body *body, uint64_t address)
{
	const struct site *site = array_floor(body->sites, address);

	return site && site->end == address && site->kind == SITE_CALL ? site : NULL;
}

struct function *site_callee(struct module *module, const struct site *site)
{
	if (site->import)
		return plan_import_function(module, site->import);
	return site->target ? plan_function_at(module, site->target) : NULL;
}

bool site_comes_back(struct module *module, const struct site *site)
{
	if (!site->resume.address)
		return false;
	if (site->import)
		return !library_never_returns(site->import->name);
	/*
	 * Whether the callee returns matters only where other paths would hit the resume site too.
	 */
	const struct body *body = site->resume_is_shared && site->target
					  ? function_body(site_callee(module, site))
					  : NULL;

	return !body || body->may_return;
}
