#include "user/calls/open_frames.h"

void stack_push(struct shadow_stack *stack, uint64_t time, const struct frame *frame,
		unsigned marks)
{
	const struct function *actual = frame->callee.actual;

	stack_end_kernel_call(stack, time, MARK_END_UNSEEN);
	if (actual && has_unseen_children(actual))
		marks |= MARK_CHILDREN_UNSEEN;
	if (actual && actual->muting->muted_calls)
		marks |= MARK_MUTED;
	suspended_overwrite(stack->suspended, frame->address);
	suspended_overwrite(stack->suspended, frame->caller_address);
	stack->handlers += frame->is_handler;
	stack->hijacked += frame->hijacked;
	struct frame *pushed = ARRAY_PUSH(struct frame, stack->frames, &stack->room);
	struct function *shown = frame->callee.shown;

	*pushed = *frame;
	if (G_UNLIKELY(actions_of(shown) & ACTION_CONDITION) && !frame->is_tested) {
		pushed->met = call_filter_test(stack->filter, shown, marks);
		pushed->is_tested = true;
	}
	call_filter_enter(stack->filter, time, shown, marks, pushed->met);
}

void stack_pop_to(struct shadow_stack *stack, unsigned depth, uint64_t time, unsigned marks)
{
	while (stack->frames->len > depth) {
		const struct frame *frame = top(stack);
		const struct function *actual = frame->callee.actual;

		stack_end_kernel_call(stack, time, MARK_END_UNSEEN);
		stack->handlers -= frame->is_handler;
		stack->hijacked -= frame->hijacked;
		call_filter_exit(stack->filter, time,
				 marks | frame->marks |
					 (actual && actual->muting->muted_calls ? MARK_MUTED : 0));
		array_drop_last(stack->frames);
	}
}

void stack_suspend_to(struct shadow_stack *stack, unsigned depth, uint64_t time, unsigned marks)
{
	if (stack->frames->len <= depth)
		return;
	/*
	 * If it was to end with a caller that stays open, that resume site is now only the
	 * caller's.
	 */
	if (top(stack)->ends_with > frame_at(stack, depth)->address)
		top(stack)->caller_address = 0;
	suspended_add(stack->suspended, frame_at(stack, depth), stack->frames->len - depth);
	stack_pop_to(stack, depth, time, marks);
}

unsigned stack_depth_at(const struct shadow_stack *stack, unsigned depth, uint64_t address)
{
	while (depth > 0 && frame_at(stack, depth - 1)->address < address) {
		if (frame_at(stack, --depth)->is_handler)
			break;
	}
	return depth;
}

bool stack_locate(const struct shadow_stack *stack, uint64_t address, unsigned *depth)
{
	for (unsigned end = stack->frames->len; end > 0;) {
		unsigned start = stack->handlers ? end - 1 : 0;

		while (start > 0 && !frame_at(stack, start)->is_handler)
			start--;
		const struct frame *outermost = frame_at(stack, start);

		if (address + STACK_SPAN > frame_at(stack, end - 1)->address &&
		    address <= outermost->address + (outermost->is_handler ? 1 : STACK_SPAN)) {
			*depth = stack_depth_at(stack, end, address);
			return true;
		}
		end = start;
	}
	*depth = 0;
	return stack->frames->len == 0;
}
