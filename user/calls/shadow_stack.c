#include "user/calls/shadow_stack.h"

#include "user/base/containers.h"

/* Frames further apart than a default stack is long are on different stacks. */
#define STACK_REACH (8 << 20)
/* An interpreter can go from tail call to tail call for ever. */
#define MAX_TAIL_DEPTH 256
/* The kernel's limit for one thread. */
#define MAX_URETPROBES 64

#define ENDING_ROLES (ROLE_LEAVE | ROLE_URETPROBE)

struct shadow_stack {
	struct call_filter *filter;
	struct parked *parked;
	GArray *frames;
	unsigned handlers;
	unsigned hijacked;
	bool after_loss;  /* hits may come from calls whose entry was lost */
	uint64_t orphans; /* the calls that those made */
};

struct shadow_stack *shadow_stack_new(struct call_filter *filter, struct parked *parked)
{
	struct shadow_stack *stack = g_new0(struct shadow_stack, 1);

	stack->filter = filter;
	stack->parked = parked;
	stack->frames = ARRAY_NEW(struct frame);
	return stack;
}

void shadow_stack_free(struct shadow_stack *stack)
{
	g_array_unref(stack->frames);
	g_free(stack);
}

GArray *shadow_stack_frames(const struct shadow_stack *stack)
{
	return stack->frames;
}

static struct frame *frame_at(const struct shadow_stack *stack, unsigned depth)
{
	return &g_array_index(stack->frames, struct frame, depth);
}

static struct frame *top(const struct shadow_stack *stack)
{
	return stack->frames->len ? ARRAY_LAST(struct frame, stack->frames) : NULL;
}

static void push(struct shadow_stack *stack, uint64_t time, const struct frame *frame, unsigned marks)
{
	const struct function *actual = frame->callee.actual;

	if (actual && (obstacle_is_gap(actual->obstacle) || actual->has_unprobed_calls))
		marks |= MARK_CHILDREN_UNSEEN;
	if (actual && actual->has_muted_calls)
		marks |= MARK_MUTED;
	parked_overwrite(stack->parked, frame->address);
	parked_overwrite(stack->parked, frame->caller_address);
	stack->handlers += frame->is_handler;
	stack->hijacked += frame->hijacked;
	g_array_append_vals(stack->frames, frame, 1);
	call_filter_enter(stack->filter, time, frame->callee.shown, marks);
}

static void pop_to(struct shadow_stack *stack, unsigned depth, uint64_t time, unsigned marks)
{
	while (stack->frames->len > depth) {
		const struct frame *frame = top(stack);
		const struct function *actual = frame->callee.actual;

		stack->handlers -= frame->is_handler;
		stack->hijacked -= frame->hijacked;
		call_filter_exit(stack->filter, time,
				 marks | frame->marks |
					 (actual && actual->has_muted_calls ? MARK_MUTED : 0));
		g_array_set_size(stack->frames, stack->frames->len - 1);
	}
}

static void park_to(struct shadow_stack *stack, unsigned depth, uint64_t time, unsigned marks)
{
	if (stack->frames->len > depth)
		parked_add(stack->parked, frame_at(stack, depth), stack->frames->len - depth);
	pop_to(stack, depth, time, marks);
}

/* How many of the first `depth` frames are left when those below `address` end. */
static unsigned depth_at(const struct shadow_stack *stack, unsigned depth, uint64_t address)
{
	while (depth > 0 && frame_at(stack, depth - 1)->address < address) {
		if (frame_at(stack, --depth)->is_handler)
			break;
	}
	return depth;
}

/* The same, for an address that may be on any stack. False if it is on none that has frames open.
 */
static bool locate(const struct shadow_stack *stack, uint64_t address, unsigned *depth)
{
	for (unsigned end = stack->frames->len; end > 0;) {
		unsigned start = stack->handlers ? end - 1 : 0;

		while (start > 0 && !frame_at(stack, start)->is_handler)
			start--;
		const struct frame *outermost = frame_at(stack, start);

		if (address + STACK_REACH > frame_at(stack, end - 1)->address &&
		    address <= outermost->address + (outermost->is_handler ? 1 : STACK_REACH)) {
			*depth = depth_at(stack, end, address);
			return true;
		}
		end = start;
	}
	*depth = 0;
	return stack->frames->len == 0;
}

static bool is_frame_of(const struct shadow_stack *stack, unsigned depth, const struct hit *hit)
{
	return depth > 0 && frame_at(stack, depth - 1)->address == hit->frame &&
	       frame_runs(frame_at(stack, depth - 1), hit->probe->owner);
}

static bool is_exit_of(const struct shadow_stack *stack, unsigned depth, const struct hit *hit)
{
	const struct frame *frame = depth < stack->frames->len ? frame_at(stack, depth) : NULL;

	return frame && frame->exit == hit->probe &&
	       (frame->caller_address ? frame->caller_address == hit->frame
				      : hit->frame - frame->address < STACK_REACH);
}

/* Whether the hit is from an open frame or is where one returns to. Sets the depth that remains. */
static bool recognise(const struct shadow_stack *stack, const struct hit *hit, unsigned *depth)
{
	*depth = depth_at(stack, stack->frames->len, hit->frame);
	if (is_frame_of(stack, *depth, hit) || is_exit_of(stack, *depth, hit))
		return true;
	/* A handler on a stack of its own can leave by siglongjmp. */
	for (unsigned below = stack->handlers ? stack->frames->len : 0; below > 0; below--) {
		*depth = below;
		if (is_frame_of(stack, below, hit))
			return true;
	}
	return false;
}

static bool is_switching(const struct shadow_stack *stack)
{
	return top(stack) && top(stack)->callee.shown->switches_stacks;
}

static bool lost_its_exit(const struct frame *frame)
{
	return frame->exit ? frame->exit->muted
			   : frame->callee.actual && frame->callee.actual->has_muted_exits;
}

/* Ends frames that are known to be over at this moment. */
static void end_to(struct shadow_stack *stack, unsigned depth, const struct hit *hit)
{
	bool returned = stack->frames->len <= depth ||
			top(stack)->address == frame_at(stack, depth)->address;

	if (!returned || (stack->frames->len > depth && top(stack)->exit != hit->probe)) {
		unsigned marks = is_switching(stack)	     ? MARK_SUSPENDED
				 : lost_its_exit(top(stack)) ? MARK_END_UNSEEN
							     : 0;

		park_to(stack, depth, hit->time, marks);
	}
	pop_to(stack, depth, hit->time, 0);
}

/* Makes way for frames at `address`, which no open frame accounts for. */
static void make_way(struct shadow_stack *stack, const struct hit *hit, uint64_t address)
{
	unsigned depth;

	/* Go's stacks are small and lie side by side, so nearness means nothing. */
	if (is_switching(stack) || hit->probe->owner->module->is_go ||
	    !locate(stack, address, &depth))
		park_to(stack, 0, hit->time, MARK_SUSPENDED);
	else
		park_to(stack, depth, hit->time, MARK_END_UNSEEN);
}

static bool resume_parked(struct shadow_stack *stack, const struct hit *hit)
{
	g_autoptr(GArray) chain = parked_take(stack->parked, hit->probe, hit->frame);

	if (!chain)
		return false;
	make_way(stack, hit, g_array_index(chain, struct frame, 0).address + 1);
	ARRAY_FOREACH (const struct frame, frame, chain)
		push(stack, hit->time, frame, MARK_RESUMED);
	return true;
}

static void report_orphans(struct shadow_stack *stack, uint64_t time)
{
	if (stack->orphans)
		call_filter_lose(stack->filter, time, stack->orphans);
	stack->orphans = 0;
	stack->after_loss = false;
}

/* Ends what the hit proves dead. Returns whether the innermost frame is now the hit's own. */
static bool arrive(struct shadow_stack *stack, const struct hit *hit)
{
	unsigned depth;

	if (!recognise(stack, hit, &depth) &&
	    !(resume_parked(stack, hit) && recognise(stack, hit, &depth)))
		return false;
	if (stack->after_loss)
		report_orphans(stack, hit->time);
	end_to(stack, depth, hit);
	return is_frame_of(stack, depth, hit);
}

/* For a hook: the frames up to and including `address` were dropped without returning. */
static void drop_through(struct shadow_stack *stack, const struct hit *hit, uint64_t address)
{
	unsigned depth;

	if (locate(stack, address + 1, &depth))
		pop_to(stack, depth, hit->time, 0);
}

static void leave(struct shadow_stack *stack, const struct hit *hit)
{
	unsigned depth = depth_at(stack, stack->frames->len, hit->frame);

	if (depth == 0 || frame_at(stack, depth - 1)->address != hit->frame)
		return;
	pop_to(stack, depth, hit->time, MARK_END_UNSEEN);
	pop_to(stack, depth_at(stack, depth, hit->frame + 1), hit->time, 0);
}

/* Gives a frame that has no call site of its own the resume site at its return address. */
static void watch_return(struct frame *frame, const struct hit *hit)
{
	if (!frame->end_assured && hit->return_site && hit->return_site->probe) {
		frame->exit = hit->return_site->probe;
		frame->end_assured = true;
	}
}

static struct frame tail_frame(struct shadow_stack *stack, const struct hit *hit,
			       struct callee callee)
{
	if (top(stack)->tail_depth == MAX_TAIL_DEPTH)
		pop_to(stack, stack->frames->len - 1, hit->time, MARK_END_UNSEEN);
	for (unsigned depth = stack->frames->len;
	     depth > 0 && frame_at(stack, depth - 1)->address == hit->frame; depth--)
		watch_return(frame_at(stack, depth - 1), hit);
	struct frame frame = *top(stack);

	frame.callee = callee;
	frame.tail_depth++;
	frame.marks &= MARK_END_UNSEEN;
	frame.entered = frame.hijacked = frame.is_handler = false;
	return frame;
}

/* Whether a function entered at the innermost frame's address was jumped to from that frame. */
static bool continues_by_jump(const struct frame *frame, const struct hit *hit)
{
	return !(frame->marks & MARK_END_UNSEEN) && !lost_its_exit(frame) &&
	       !frame_runs(frame, hit->probe->owner) &&
	       (!frame->return_address || frame->return_address == hit->return_address ||
		hit->return_site->is_anonymous);
}

static void watch_end(struct shadow_stack *stack, struct frame *frame, const struct hit *hit,
		      bool uses_uretprobe)
{
	bool was_assured = frame->end_assured;

	watch_return(frame, hit);
	if (uses_uretprobe) {
		frame->hijacked = stack->hijacked < MAX_URETPROBES;
		frame->end_assured |= frame->hijacked;
	}
	if (!was_assured &&
	    (hit->unanswered ||
	     !(frame->end_assured || (!uses_uretprobe && hit->probe->owner->exits_watched))))
		frame->marks |= MARK_END_UNSEEN;
}

/* Returns whether the innermost frame is now the entered function's. */
static bool enter(struct shadow_stack *stack, const struct hit *hit, bool is_innermost)
{
	struct function *function = hit->probe->owner;
	struct frame frame = { .callee = { function,
					   function->import ? hit->callee.actual : function },
			       .address = hit->frame };

	if (is_innermost &&
	    (!top(stack)->entered ||
	     (function->loops_to_entry && top(stack)->return_address == hit->return_address))) {
		top(stack)->entered = true;
		top(stack)->return_address = hit->return_address;
		return true;
	}
	frame.is_handler = hit->return_site->ends_signal_handler &&
			   !(top(stack) && top(stack)->address == hit->frame);
	if (!frame.is_handler)
		make_way(stack, hit, hit->frame);
	if (!frame.is_handler && top(stack) && top(stack)->address == hit->frame) {
		if (continues_by_jump(top(stack), hit))
			frame = tail_frame(stack, hit, frame.callee);
		else
			pop_to(stack, depth_at(stack, stack->frames->len, hit->frame + 1),
			       hit->time, MARK_END_UNSEEN);
	}
	frame.entered = true;
	frame.return_address = hit->return_address;
	watch_end(stack, &frame, hit, function->has_uretprobe);
	if (top(stack))
		function->last_caller = top(stack)->callee.actual;
	if (hit->probe->muted || lost_its_exit(&frame)) {
		if (top(stack))
			top(stack)->marks |= MARK_MUTED;
		return false;
	}
	stack->after_loss &= stack->frames->len > 0;
	push(stack, hit->time, &frame,
	     hit->unanswered && function->reach_on_entry ? MARK_CHILDREN_UNSEEN : 0);
	return true;
}

static unsigned marks_of_call(const struct hit *hit)
{
	const struct function *actual = hit->callee.actual;

	return hit->unanswered && !(actual && actual->obstacle) ? MARK_CHILDREN_UNSEEN : 0;
}

static void call(struct shadow_stack *stack, const struct hit *hit)
{
	struct frame frame = { .callee = hit->callee,
			       .address = hit->stack_pointer,
			       .caller_address = hit->frame,
			       .exit = hit->probe->resume,
			       .end_assured = true };

	if (!hit->probe->muted && !lost_its_exit(&frame))
		push(stack, hit->time, &frame, marks_of_call(hit));
}

static void jump(struct shadow_stack *stack, const struct hit *hit)
{
	struct frame frame = { .callee = hit->callee, .address = hit->frame };
	bool was_assured = false;

	if (top(stack) && top(stack)->address == hit->frame) {
		was_assured = top(stack)->end_assured;
		frame = tail_frame(stack, hit, hit->callee);
	}
	watch_return(&frame, hit);
	if (hit->unanswered && !was_assured)
		frame.marks |= MARK_END_UNSEEN;
	push(stack, hit->time, &frame, marks_of_call(hit));
	/* Nothing will say when it ends, and leaving it open would bill it for what runs after it.
	 */
	if (!frame.end_assured && !(frame.callee.actual && frame.callee.actual->exits_watched))
		pop_to(stack, depth_at(stack, stack->frames->len, hit->frame + 1), hit->time,
		       MARK_END_UNSEEN);
}

/* For a call from a function with no open frame. Returns whether the call counts. */
static bool accept_stray_call(struct shadow_stack *stack, const struct hit *hit)
{
	struct function *caller = hit->probe->owner;

	if (stack->after_loss && (stack->frames->len || !hit->probe->standalone)) {
		stack->orphans++;
		return false;
	}
	if (!hit->probe->standalone)
		return false;
	make_way(stack, hit, hit->frame);
	/* Its call should have been seen. Without its frame, the callee would hang from the wrong
	 * parent. */
	if (caller->traced) {
		struct frame frame = { .callee = { caller, caller },
				       .address = hit->frame,
				       .marks = MARK_END_UNSEEN,
				       .entered = true };

		pop_to(stack, depth_at(stack, stack->frames->len, hit->frame + 1), hit->time,
		       MARK_END_UNSEEN);
		push(stack, hit->time, &frame, MARK_ENTERED_EARLIER);
	}
	return true;
}

void shadow_stack_hold(struct shadow_stack *stack, const struct hit *hit)
{
	arrive(stack, hit);
}

void shadow_stack_hit(struct shadow_stack *stack, const struct hit *hit)
{
	unsigned roles = hit->probe->roles;
	bool is_innermost = arrive(stack, hit);

	if ((roles & ROLE_CATCH) && !is_innermost)
		drop_through(stack, hit, hit->frame);
	if ((roles & ROLE_ENTRY) && hit->return_site)
		is_innermost = enter(stack, hit, is_innermost);
	if ((roles & (ROLE_CALL | ROLE_TAIL)) && hit->callee.shown &&
	    (is_innermost || accept_stray_call(stack, hit)))
		(roles & ROLE_CALL ? call : jump)(stack, hit);
	if (roles & ENDING_ROLES)
		leave(stack, hit);
	/* Where longjmp's own calls are on display, they still need its frame. */
	if ((roles & ROLE_LONGJMP) && !hit->probe->owner->reach)
		drop_through(stack, hit, hit->target);
}

void shadow_stack_lose(struct shadow_stack *stack, uint64_t time, uint64_t calls, uint64_t dead_below)
{
	unsigned depth;

	shadow_stack_mark(stack, MARK_CHILDREN_UNSEEN);
	locate(stack, dead_below, &depth);
	pop_to(stack, depth, time, MARK_END_UNSEEN);
	call_filter_lose(stack->filter, time, calls + stack->orphans);
	stack->orphans = 0;
	stack->after_loss = true;
}

void shadow_stack_inherit(struct shadow_stack *stack, uint64_t time, const struct frame *frame)
{
	push(stack, time, frame, MARK_ENTERED_EARLIER | (frame->marks & MARK_CHILDREN_UNSEEN));
}

void shadow_stack_mark(struct shadow_stack *stack, unsigned marks)
{
	ARRAY_FOREACH (struct frame, frame, stack->frames)
		frame->marks |= marks;
}

void shadow_stack_unwind(struct shadow_stack *stack, uint64_t time)
{
	report_orphans(stack, time);
	while (top(stack))
		pop_to(stack, stack->frames->len - 1, time,
		       lost_its_exit(top(stack)) ? MARK_END_UNSEEN : 0);
}

void shadow_stack_finish(struct shadow_stack *stack, uint64_t time)
{
	report_orphans(stack, time);
	call_filter_catch_up(stack->filter, time);
}
