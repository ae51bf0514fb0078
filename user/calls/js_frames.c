#include "user/calls/js_frames.h"

#include "user/calls/open_frames.h"

static void end_below(struct shadow_stack *stack, uint64_t address, uint64_t time, unsigned marks)
{
	unsigned depth;

	if (stack_locate(stack, address, &depth))
		stack_pop_to(stack, depth, time, marks);
}

/* The frame has no `actual`, because no probe lies in the function's own code. */
static void push(struct shadow_stack *stack, const struct hit *hit, struct function *function,
		 uint64_t address, enum seen_at seen_at)
{
	struct frame frame = { .callee = { function, NULL },
			       .address = address,
			       .since = hit->time,
			       .end_assured = true,
			       .is_js = true };

	end_below(stack, address + 1, hit->time, MARK_END_UNSEEN);
	stack_push(stack, hit->time, &frame, seen_at);
}

void js_frames_enter(struct shadow_stack *stack, const struct hit *hit, struct function *function)
{
	push(stack, hit, function, hit->frame, SEEN_AT_ENTRY);
}

/* If native probes see the call, they know more about it. */
void js_frames_call_binding(struct shadow_stack *stack, const struct hit *hit,
			    struct function *binding)
{
	const struct function *caller = top(stack) ? top(stack)->callee.shown : NULL;

	if (caller && caller->module == plan_of(caller->module)->js->module &&
	    !binding->plan->has_entry_probe)
		push(stack, hit, binding, hit->stack_pointer, SEEN_AT_CALL);
}

void js_frames_return(struct shadow_stack *stack, const struct hit *hit)
{
	end_below(stack, hit->frame, hit->time, 0);
}
