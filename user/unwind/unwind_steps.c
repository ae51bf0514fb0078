#include "user/unwind/unwind_steps.h"

enum unwind_step unwind_out_of_signal(const struct arch_ops *arch, struct stack_memory *memory,
				      struct frame_state *state)
{
	const struct unwind_ops *ops = arch->unwind;
	uint64_t frame = state->registers[arch->dwarf_stack_register];

	if (!ops->signal_offsets)
		return STEP_FAILED;
	for (unsigned i = 0; i <= ops->signal_register_count; i++) {
		if (!stack_memory_read(memory, frame + ops->signal_offsets[i],
				       i < ops->signal_register_count ? &state->registers[i]
								      : &state->pc))
			return STEP_FAILED;
	}
	state->interrupted = true;
	state->stack_pointer_is_guess = false;
	return STEP_TO_CALLER;
}

enum unwind_step unwind_without_frame(const struct arch_ops *arch, struct stack_memory *memory,
				      struct frame_state *state, int depth)
{
	int link_register = arch->unwind->link_register;
	uint64_t *stack_pointer = &state->registers[arch->dwarf_stack_register];

	*stack_pointer += depth;
	state->interrupted = false;
	if (link_register != NO_LINK_REGISTER) {
		state->pc = state->registers[link_register];
		state->stack_pointer_is_guess = depth;
		return STEP_TO_CALLER;
	}
	if (!stack_memory_read(memory, *stack_pointer, &state->pc))
		return STEP_FAILED;
	*stack_pointer += memory->word_bytes;
	return STEP_TO_CALLER;
}

enum unwind_step unwind_by_frame_pointer(const struct arch_ops *arch, struct stack_memory *memory,
					 struct frame_state *state)
{
	const struct unwind_ops *ops = arch->unwind;
	uint64_t *stack_pointer = &state->registers[arch->dwarf_stack_register];
	uint64_t *frame_pointer = &state->registers[ops->frame_pointer];
	uint64_t pair = *frame_pointer, word = memory->word_bytes;

	if (!ops->chains_frames || pair < *stack_pointer || pair % word ||
	    !stack_memory_read(memory, pair + word, &state->pc) ||
	    !stack_memory_read(memory, pair, frame_pointer))
		return STEP_FAILED;
	*stack_pointer = pair + 2 * word;
	state->interrupted = false;
	state->stack_pointer_is_guess = !ops->pair_tops_frame;
	return STEP_TO_CALLER;
}

uint64_t unwind_address_mask(const struct arch_ops *arch, uint64_t highest)
{
	const struct unwind_ops *ops = arch->unwind;
	/* A signature fills the bits above the highest that an address can have. */
	bool is_signed = ops->signs_return_addresses && highest;

	return (is_signed ? UINT64_MAX >> __builtin_clzll(highest) : UINT64_MAX) & ~ops->mode_bits;
}
