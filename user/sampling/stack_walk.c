#include "user/sampling/stack_walk.h"

#include "user/base/containers.h"
#include "user/unwind/unwind_steps.h"

/* The longest instruction and the breakpoint after it. */
#define STEPPED_COPY_BYTES 16
/* A signal frame or a leaf may have the stack pointer of its caller; a run of them is a loop. */
#define MAX_FRAMES_IN_PLACE 4

struct stack_walker {
	const struct arch_ops *arch;
	const struct unwind_ops *ops;
	struct runtimes *runtimes;
	struct sample_writer *samples;
	GArray *frames;
	struct code_site anonymous;
	uint32_t kernel_frame;
};

struct walk {
	struct stack_walker *walker;
	const struct captured_stack *captured;
	struct stack_memory memory;
	struct frame_state state;
	uint64_t address_mask;
	bool at_leaf;
};

static uint32_t fixed_frame(const struct stack_walker *walker, const char *symbol,
			    const char *object)
{
	return sample_writer_frame(
		walker->samples, &(struct sample_frame_name){ .symbol = symbol, .object = object });
}

struct stack_walker *stack_walker_new(struct sample_writer *samples, struct runtimes *runtimes)
{
	struct stack_walker *walker = g_new0(struct stack_walker, 1);

	walker->arch = arch_of_this_program();
	walker->ops = unwind_ops_for(walker->arch);
	walker->runtimes = runtimes;
	walker->samples = samples;
	walker->frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	return walker;
}

void stack_walker_free(struct stack_walker *walker)
{
	if (!walker)
		return;
	g_array_unref(walker->frames);
	g_free(walker);
}

static uint64_t *stack_pointer(struct walk *walk)
{
	return &walk->state.registers[walk->walker->arch->dwarf_stack_register];
}

static enum unwind_step step(struct walk *walk, const struct code_site *site)
{
	const struct ring_sample *sample = walk->captured->sample;
	const struct arch_ops *arch = walk->walker->arch;
	const struct unwind_ops *ops = walk->walker->ops;
	struct stack_memory *memory = &walk->memory;
	struct frame_state *state = &walk->state;

	if (site->rule)
		return unwind_rule_apply(site->rule, memory, state);
	if (site->shape == SHAPE_OUTERMOST || (site->shape == SHAPE_CLONE && !state->interrupted))
		return STEP_OUTERMOST;
	if (site->shape == SHAPE_SIGNAL_RETURN)
		return unwind_out_of_signal(arch, memory, state);
	if (site->shape != SHAPE_UNKNOWN)
		return state->interrupted ? unwind_without_frame(arch, memory, state, 0)
					  : STEP_FAILED;
	if (!ops->chains_frames)
		return STEP_FAILED;
	/* The naming of V8's frames puts back the one that the frame pointer skips. */
	bool is_javascript = (sample->v8.count || sample->v8.leaf) &&
			     (site->is_in_v8 || site == &walk->walker->anonymous);
	int depth = walk->at_leaf && !is_javascript ? ops->depth_outside_frame(sample->code) : -1;

	return depth < 0 ? unwind_by_frame_pointer(arch, memory, state)
			 : unwind_without_frame(arch, memory, state, depth);
}

static void name_frame(struct walk *walk, const struct code_mapping *mapping,
		       const struct code_site *site, uint64_t pc)
{
	struct stack_walker *walker = walk->walker;
	uint32_t frames[RUNTIME_MAX_FRAMES];

	if (site->rule || site->shape != SHAPE_UNKNOWN) {
		g_array_append_val(walker->frames, site->frame);
		return;
	}
	struct runtime_site generated = {
		.pid = walk->captured->pid,
		.stack = walk->captured->still_sleeps ? NULL : &walk->captured->sample->v8,
		.pc = pc,
		.frame_pointer = walk->state.registers[walker->ops->frame_pointer],
		.is_leaf = walk->at_leaf,
		.binary = mapping->file ? code_file_binary(mapping->file) : NULL,
		.symbol = site->symbol,
		.native_frame = site->frame,
	};

	g_array_append_vals(walker->frames, frames,
			    runtimes_name(walker->runtimes, &generated, frames));
}

static const struct code_site *site_at(struct stack_walker *walker,
				       const struct code_mapping *mapping, uint64_t pc)
{
	if (mapping->file)
		return code_file_site(mapping->file, pc - mapping->bias);
	if (!walker->anonymous.frame)
		walker->anonymous.frame = fixed_frame(walker, "", "[anonymous]");
	return &walker->anonymous;
}

/* A stepped call leaves a return address in the copy too, until the kernel corrects it. */
static uint64_t plain_address(const struct walk *walk, uint64_t pc)
{
	const struct ring_sample *sample = walk->captured->sample;

	pc &= walk->address_mask;
	return sample->stepped_copy && pc - sample->stepped_copy < STEPPED_COPY_BYTES
		       ? sample->stepped_original + (pc - sample->stepped_copy)
		       : pc;
}

static bool walk_frames(struct walk *walk)
{
	const struct code_mapping *mapping = NULL;

	for (unsigned in_place = 0; in_place < MAX_FRAMES_IN_PLACE; walk->at_leaf = false) {
		walk->state.pc = plain_address(walk, walk->state.pc);
		uint64_t pc = walk->state.pc - !walk->state.interrupted;
		uint64_t before = *stack_pointer(walk);

		if (!mapping || pc < mapping->start || pc >= mapping->end)
			mapping = code_space_find(walk->captured->space, pc);
		if (!mapping)
			return false;
		const struct code_site *site = site_at(walk->walker, mapping, pc);

		name_frame(walk, mapping, site, pc);
		enum unwind_step result = step(walk, site);

		if (result != STEP_TO_CALLER)
			return result == STEP_OUTERMOST;
		if (*stack_pointer(walk) < before)
			return false;
		/* A frame in the link register takes no stack: only the copy's size ends a loop. */
		if (*stack_pointer(walk) - walk->memory.address > walk->memory.size) {
			walk->memory.missed = *stack_pointer(walk);
			in_place++;
		} else {
			in_place = *stack_pointer(walk) == before ? in_place + 1 : 0;
		}
	}
	return false;
}

struct walked_stack stack_of_kernel(struct stack_walker *walker)
{
	if (!walker->kernel_frame)
		walker->kernel_frame = fixed_frame(walker, "[kernel]", "[kernel]");
	return (struct walked_stack){ .frames = &walker->kernel_frame,
				      .count = 1,
				      .is_whole = true };
}

static struct walked_stack walk_from(struct stack_walker *walker,
				     const struct captured_stack *captured, uint64_t pc)
{
	const struct arch_ops *arch = walker->arch;
	const struct ring_sample *sample = captured->sample;
	struct walk walk = {
		.walker = walker,
		.captured = captured,
		.memory = { .address = captured->address,
			    .bytes = captured->bytes->data,
			    .size = captured->bytes->len,
			    .word_bytes = arch->word_bytes },
		.state = { .pc = pc, .interrupted = true },
		.address_mask = unwind_address_mask(
			arch, captured->space->len
				      ? ARRAY_LAST(struct code_mapping, captured->space)->start
				      : 0),
		.at_leaf = true,
	};

	for (unsigned i = 0; i < MIN(arch->dwarf_register_count, MAX_DWARF_REGISTERS); i++)
		walk.state.registers[i] = sample->registers[arch->dwarf_registers[i]];
	g_array_set_size(walker->frames, 0);
	if (sample->in_kernel)
		g_array_append_vals(walker->frames, stack_of_kernel(walker).frames, 1);
	bool is_whole = walk_frames(&walk);

	if (!walker->frames->len)
		g_array_append_vals(walker->frames,
				    &(uint32_t){ fixed_frame(walker, "", "[unknown]") }, 1);
	return (struct walked_stack){
		.frames = (const uint32_t *)walker->frames->data,
		.count = walker->frames->len,
		.is_whole = is_whole,
		.stack_pointer = sample->registers[arch->stack_register],
		.stack_end = is_whole ? *stack_pointer(&walk) : walk.memory.missed,
	};
}

struct walked_stack stack_walk(struct stack_walker *walker, const struct captured_stack *captured)
{
	const struct ring_sample *sample = captured->sample;
	uint64_t pc = sample->registers[walker->arch->pc_register];
	struct walked_stack walked = walk_from(walker, captured, pc);

	/*
	 * x86 leaves the pc after a probe's breakpoint until the kernel moves it back, and nothing
	 * tells that from a one-byte instruction that the kernel has emulated.
	 */
	if (walked.is_whole || !sample->after_breakpoint)
		return walked;
	walked = walk_from(walker, captured, pc - 1);
	return walked.is_whole ? walked : walk_from(walker, captured, pc);
}
