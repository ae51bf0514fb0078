#include "user/calls/shadow_stack.h"

#include "user/calls/open_frames.h"
#include "user/plan/model/muting.h"

/* An interpreter can go from tail call to tail call for ever. */
#define MAX_TAIL_DEPTH 256
/* The kernel's limit for one thread. */
#define MAX_URETPROBES 64

#define ENDING_ROLES (ROLE_LEAVE | ROLE_URETPROBE)

struct shadow_stack *shadow_stack_new(struct call_filter *filter, struct suspended *suspended)
{
	struct shadow_stack *stack = g_new0(struct shadow_stack, 1);

	stack->filter = filter;
	stack->suspended = suspended;
	stack->frames = ARRAY_NEW(struct frame);
	stack->cut = ARRAY_NEW(struct frame);
	return stack;
}

void shadow_stack_free(struct shadow_stack *stack)
{
	g_array_unref(stack->frames);
	g_array_unref(stack->cut);
	g_free(stack);
}

GArray *shadow_stack_frames(const struct shadow_stack *stack)
{
	return stack->frames;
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
				      : hit->frame - frame->address < STACK_SPAN);
}

static bool shares_callers_frame(const struct shadow_stack *stack, unsigned depth,
				 const struct hit *hit)
{
	return frame_at(stack, depth - 1)->address == hit->frame &&
	       frame_at(stack, depth - 1)->caller_address == hit->frame;
}

/* Whether the hit is from an open frame or is where one returns to. Sets the depth that remains. */
static bool recognise(const struct shadow_stack *stack, const struct hit *hit, unsigned *depth)
{
	*depth = stack_depth_at(stack, stack->frames->len, hit->frame);
	if (is_frame_of(stack, *depth, hit) || is_exit_of(stack, *depth, hit))
		return true;
	/* A caller that keeps its return address in a register has its callee's frame address. */
	for (unsigned below = *depth; below > 0 && shares_callers_frame(stack, below, hit);) {
		if (is_frame_of(stack, --below, hit)) {
			*depth = below;
			return true;
		}
	}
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
	return top(stack) && top(stack)->callee.shown->plan->switches_stacks;
}

bool shadow_stack_is_quiet(const struct shadow_stack *stack)
{
	return top(stack) && !top(stack)->is_throwing && !is_switching(stack) && !stack->handlers &&
	       !stack->after_loss && !stack->kernel_call;
}

static bool lost_its_exit(const struct frame *frame)
{
	const struct function *actual = frame->callee.actual;
	bool has_muted_exits = actual && actual->muting->muted_exits;

	if (!frame->exit)
		return has_muted_exits;
	return frame->exit->muted &&
	       (has_muted_exits || !actual || !actual->muting->ends_by_itself);
}

/* Opens a call that the hit has shown. */
static void push_seen(struct shadow_stack *stack, const struct hit *hit, struct frame *frame,
		      unsigned marks)
{
	unsigned depth = stack->frames->len + 1;

	muting_note_call(hit->probe, frame->callee.shown, frame->callee.actual, depth);
	muting_note_call(frame->exit, frame->callee.shown, frame->callee.actual, depth);
	frame->since = hit->time;
	stack->has_seen_trigger |=
		actions_of(frame->callee.shown) & (ACTION_TIME | ACTION_SNAPSHOT);
	stack_push(stack, hit->time, frame, marks);
}

/* SEEN_RETURNING, unless the result that this probe reads is another call's. */
static unsigned returning(const struct hit *hit, enum result_owner wanted)
{
	unsigned seen = hit->probe->sees_result;

	return !seen || (seen & wanted) ? SEEN_RETURNING : 0;
}

/* Ends frames that are known to be over at this moment. */
static void end_to(struct shadow_stack *stack, unsigned depth, const struct hit *hit)
{
	bool returned =
		stack->frames->len <= depth ||
		MAX(top(stack)->address, top(stack)->ends_with) == frame_at(stack, depth)->address;

	if (!returned || (stack->frames->len > depth && top(stack)->exit != hit->probe)) {
		unsigned marks = is_switching(stack)	     ? MARK_SUSPENDED
				 : lost_its_exit(top(stack)) ? MARK_END_UNSEEN
							     : 0;

		stack_suspend_to(stack, depth, hit->time, marks);
	}
	stack_pop_to(stack, depth, hit->time, returning(hit, RESULT_OF_CALLEE));
}

/* Ends the open frames that a new one at `address` proves to be over, or on another stack. */
static void make_way(struct shadow_stack *stack, const struct hit *hit, uint64_t address)
{
	unsigned depth;

	/* Where stacks are small and lie side by side, nearness means nothing. */
	if (is_switching(stack) ||
	    (hit->probe->owner->module->runtime->has_small_stacks && !hit->is_on_goroutine) ||
	    !stack_locate(stack, address, &depth))
		stack_suspend_to(stack, 0, hit->time, MARK_SUSPENDED);
	else
		stack_suspend_to(stack, depth, hit->time, MARK_END_UNSEEN);
}

static bool resume_suspended(struct shadow_stack *stack, const struct hit *hit)
{
	g_autoptr(GArray) chain = suspended_take(stack->suspended, hit->probe, hit->frame);

	if (!chain)
		return false;
	make_way(stack, hit, g_array_index(chain, struct frame, 0).address + 1);
	ARRAY_FOREACH (const struct frame, frame, chain)
		stack_push(stack, hit->time, frame, MARK_RESUMED);
	return true;
}

static void report_orphans(struct shadow_stack *stack, uint64_t time)
{
	if (stack->orphans)
		call_filter_lose(stack->filter, time, stack->orphans);
	stack->orphans = 0;
	stack->after_loss = false;
}

/* The first call through a lazily bound slot does not say which version of an IFUNC it will run. */
static void learn_version(struct shadow_stack *stack, const struct hit *hit)
{
	struct frame *frame = top(stack);

	if (frame && !frame->callee.actual && frame->callee.shown->import &&
	    frame->address == hit->frame)
		frame->callee.actual = hit->probe->owner;
}

/*
 * Ends the frames that the hit proves to be over. Returns whether the innermost is now the hit's.
 */
static bool arrive(struct shadow_stack *stack, const struct hit *hit)
{
	unsigned depth;

	if (hit->probe->owner->is_version)
		learn_version(stack, hit);
	if (!recognise(stack, hit, &depth) &&
	    !(resume_suspended(stack, hit) && recognise(stack, hit, &depth)))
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

	if (stack_locate(stack, address + 1, &depth))
		stack_pop_to(stack, depth, hit->time, 0);
}

static void leave(struct shadow_stack *stack, const struct hit *hit)
{
	unsigned depth = stack_depth_at(stack, stack->frames->len, hit->frame);

	if (depth == 0 || frame_at(stack, depth - 1)->address != hit->frame)
		return;
	stack_pop_to(stack, depth, hit->time, MARK_END_UNSEEN);
	depth = shares_callers_frame(stack, depth, hit)
			? depth - 1 - top(stack)->tail_depth
			: stack_depth_at(stack, depth, hit->frame + 1);
	stack_pop_to(stack, depth, hit->time, returning(hit, RESULT_OF_OWNER));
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
		stack_pop_to(stack, stack->frames->len - 1, hit->time, MARK_END_UNSEEN);
	for (unsigned depth = stack->frames->len;
	     depth > 0 && frame_at(stack, depth - 1)->address == hit->frame; depth--)
		watch_return(frame_at(stack, depth - 1), hit);
	struct frame frame = *top(stack);

	frame.callee = callee;
	frame.tail_depth++;
	frame.is_tested = false;
	frame.marks &= MARK_END_UNSEEN;
	frame.entered = frame.stub_entered = frame.hijacked = frame.is_handler = frame.is_throwing =
		false;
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
	     !(frame->end_assured || (!uses_uretprobe && hit->probe->owner->plan->exits_watched))))
		frame->marks |= MARK_END_UNSEEN;
}

/* One call can pass a call site, a PLT stub and an entry probe, and loop back to the last. */
static bool is_same_call(const struct frame *frame, const struct hit *hit)
{
	const struct function *function = hit->probe->owner;

	if (function->import)
		return !frame->stub_entered && !frame->entered;
	/* A uretprobe has replaced the return address by the time the loop comes round. */
	return !frame->entered || (function->plan->loops_to_entry &&
				   (frame->return_address == hit->return_address ||
				    (frame->hijacked && hit->return_site->is_anonymous)));
}

static void note_entry(struct frame *frame, const struct hit *hit)
{
	if (hit->probe->owner->import)
		frame->stub_entered = true;
	else
		frame->entered = true;
	frame->return_address = hit->return_address;
}

/* Returns whether the innermost frame is now the entered function's. */
static bool enter(struct shadow_stack *stack, const struct hit *hit, bool is_innermost)
{
	struct function *function = hit->probe->owner;
	struct frame frame = { .callee = { function_shown(function),
					   function->import ? hit->callee.actual : function },
			       .address = hit->frame };

	if (is_innermost && is_same_call(top(stack), hit)) {
		if (function->plan->has_uretprobe && !top(stack)->entered &&
		    stack->hijacked < MAX_URETPROBES) {
			top(stack)->hijacked = true;
			stack->hijacked++;
		}
		note_entry(top(stack), hit);
		return true;
	}
	frame.is_handler = hit->return_site->ends_signal_handler &&
			   !(top(stack) && top(stack)->address == hit->frame);
	if (!frame.is_handler && top(stack) && top(stack)->is_throwing)
		drop_through(stack, hit, hit->frame);
	if (!frame.is_handler)
		make_way(stack, hit, hit->frame);
	if (!frame.is_handler && top(stack) && top(stack)->address == hit->frame) {
		if (continues_by_jump(top(stack), hit))
			frame = tail_frame(stack, hit, frame.callee);
		else
			stack_pop_to(stack,
				     stack_depth_at(stack, stack->frames->len, hit->frame + 1),
				     hit->time, MARK_END_UNSEEN);
	}
	note_entry(&frame, hit);
	watch_end(stack, &frame, hit, function->plan->has_uretprobe);
	if (top(stack))
		muting_note_caller(function, top(stack)->callee.actual);
	if (hit->probe->muted || lost_its_exit(&frame)) {
		if (top(stack))
			top(stack)->marks |= MARK_MUTED;
		return false;
	}
	stack->after_loss &= stack->frames->len > 0;
	push_seen(stack, hit, &frame,
		  SEEN_AT_ENTRY |
			  (hit->unanswered && function->plan->depth_on_entry ? MARK_CHILDREN_UNSEEN
									     : 0));
	return true;
}

static unsigned marks_of_call(const struct hit *hit)
{
	const struct function *actual = hit->callee.actual;

	return hit->unanswered && actual && !skip_reason_of(actual) ? MARK_CHILDREN_UNSEEN : 0;
}

static void share_end(struct frame *frame, const struct frame *caller)
{
	frame->ends_with = MAX(caller->address, caller->ends_with);
	frame->caller_address = caller->caller_address;
	frame->exit = caller->exit;
	frame->marks = caller->marks & MARK_END_UNSEEN;
}

static void call(struct shadow_stack *stack, const struct hit *hit)
{
	struct frame frame = { .callee = hit->callee,
			       .address = hit->stack_pointer,
			       .caller_address = hit->frame,
			       .exit = hit->probe->resume,
			       .end_assured = true };

	if (hit->probe->ends_with_caller && top(stack))
		share_end(&frame, top(stack));
	if (!hit->probe->muted && (frame.ends_with || !lost_its_exit(&frame)))
		push_seen(stack, hit, &frame, SEEN_AT_CALL | marks_of_call(hit));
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
	push_seen(stack, hit, &frame, SEEN_AT_JUMP | marks_of_call(hit));
	/* No probe will see it end, and if it stayed open it would be billed for what runs next. */
	if (!frame.end_assured &&
	    !(frame.callee.actual && frame.callee.actual->plan->exits_watched))
		stack_pop_to(stack, stack_depth_at(stack, stack->frames->len, hit->frame + 1),
			     hit->time, MARK_END_UNSEEN);
}

static bool is_beneath_muting(const struct shadow_stack *stack)
{
	const struct function *parent = top(stack) ? top(stack)->callee.actual : NULL;

	return parent && parent->muting->muted_calls;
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
	/*
	 * The caller's own call was missed. Without its frame, the callee would get the wrong
	 * parent. But where muting hid the call, it hides the return too, and the frame would be
	 * billed for all that follows. The parent is marked then.
	 */
	if (caller->plan->traced && !is_beneath_muting(stack)) {
		struct frame frame = { .callee = { caller, caller },
				       .address = hit->frame,
				       .marks = MARK_END_UNSEEN,
				       .entered = true };

		stack_pop_to(stack, stack_depth_at(stack, stack->frames->len, hit->frame + 1),
			     hit->time, MARK_END_UNSEEN);
		stack_push(stack, hit->time, &frame, MARK_ENTERED_EARLIER);
	}
	return true;
}

/* Whether a call from inside a library leads out of it, from beneath a leaf whose call is open. */
static bool is_callback(const struct shadow_stack *stack, const struct hit *hit)
{
	unsigned depth;

	if (callee_is_stdlib(hit->callee) || !stack_locate(stack, hit->frame, &depth) || !depth)
		return false;
	const struct callee *leaf = &frame_at(stack, depth - 1)->callee;

	return leaf->shown->plan->calls_back || (leaf->actual && leaf->actual->plan->calls_back);
}

/* A hidden call cannot show the mark, so its callers get it too, up to one that is shown. */
static void mark_innermost(struct shadow_stack *stack)
{
	for (unsigned depth = stack->frames->len; depth-- > 0;) {
		struct frame *frame = &g_array_index(stack->frames, struct frame, depth);

		frame->marks |= MARK_CHILDREN_UNSEEN;
		if (!(actions_of(frame->callee.shown) & ACTION_HIDE))
			return;
	}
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
	if ((roles & ROLE_SETJMP) && !is_innermost)
		drop_through(stack, hit, hit->frame - 1);
	if ((roles & ROLE_ENTRY) && hit->return_site)
		is_innermost = enter(stack, hit, is_innermost);
	if ((roles & (ROLE_CALL | ROLE_TAIL)) && hit->callee.shown &&
	    (!hit->probe->leaves_library || is_callback(stack, hit)) &&
	    (is_innermost || accept_stray_call(stack, hit)))
		(roles & ROLE_CALL ? call : jump)(stack, hit);
	if ((roles & ROLE_THROW) && top(stack) && !hit->probe->owner->plan->probed_depth)
		top(stack)->is_throwing = true;
	if (roles & ROLE_HIDES_CALLS)
		mark_innermost(stack);
	if (roles & ENDING_ROLES)
		leave(stack, hit);
	/* If the calls that longjmp itself makes are shown, they still need its frame. */
	if ((roles & ROLE_LONGJMP) && !hit->probe->owner->plan->probed_depth)
		drop_through(stack, hit, hit->target);
}

void shadow_stack_lose(struct shadow_stack *stack, uint64_t time, uint64_t calls,
		       uint64_t dead_below)
{
	unsigned depth;

	shadow_stack_mark(stack, MARK_CHILDREN_UNSEEN);
	stack_locate(stack, dead_below, &depth);
	stack_pop_to(stack, depth, time, MARK_END_UNSEEN);
	call_filter_lose(stack->filter, time, calls + stack->orphans);
	stack->orphans = 0;
	stack->after_loss = true;
}

void shadow_stack_enter_kernel(struct shadow_stack *stack, uint64_t time, struct function *function,
			       unsigned marks)
{
	stack->kernel_call = function;
	call_filter_enter(stack->filter, time, function, marks,
			  actions_of(function) & ACTION_CONDITION
				  ? call_filter_test(stack->filter, function, marks)
				  : 0);
}

void shadow_stack_leave_kernel(struct shadow_stack *stack, uint64_t time, unsigned marks)
{
	stack_end_kernel_call(stack, time, marks);
}

const struct function *shadow_stack_kernel_call(const struct shadow_stack *stack)
{
	return stack->kernel_call;
}

void shadow_stack_end_returned(struct shadow_stack *stack, uint64_t time, uint64_t stack_pointer,
			       const struct function *running)
{
	unsigned depth = stack_depth_at(stack, stack->frames->len, stack_pointer + 1);

	if (depth == stack->frames->len || frame_at(stack, depth)->is_handler)
		return;
	const struct frame *callee = frame_at(stack, depth);
	const struct frame *caller = depth ? frame_at(stack, depth - 1) : NULL;
	bool is_in_caller = callee->ends_with
				    ? caller && (!running || frame_runs(caller, running))
				    : stack_pointer < callee->caller_address && callee->exit &&
					      (!running || callee->exit->owner == running);

	if (is_in_caller)
		stack_pop_to(stack, depth, time, 0);
}

void shadow_stack_inherit(struct shadow_stack *stack, uint64_t time, const struct frame *frame)
{
	stack->has_seen_trigger |= rank_of(frame->callee.shown) == RANK_TRIGGER;
	stack_push(stack, time, frame,
		   MARK_ENTERED_EARLIER | (frame->marks & MARK_CHILDREN_UNSEEN));
}

unsigned shadow_stack_note_muting(struct shadow_stack *stack)
{
	unsigned watched = stack->frames->len;

	for (unsigned depth = watched; depth-- > 0;) {
		struct frame *frame = frame_at(stack, depth);
		const struct function *actual = frame->callee.actual;

		/* The probes may be back by the time that it ends. */
		frame->marks |= (actual && actual->muting->muted_calls ? MARK_MUTED : 0) |
				(lost_its_exit(frame) ? MARK_END_UNSEEN : 0);
		/* The next call of a root would be taken for the rest of this one. */
		if (lost_its_exit(frame) && (watched == depth + 1 || rank_of(frame->callee.shown)))
			watched = depth;
	}
	return watched;
}

void shadow_stack_cut(struct shadow_stack *stack, unsigned depth, uint64_t time)
{
	g_array_set_size(stack->cut, 0);
	g_array_append_vals(stack->cut, frame_at(stack, depth), stack->frames->len - depth);
	stack_pop_to(stack, depth, time, MARK_END_UNSEEN);
}

bool shadow_stack_has_seen_trigger(const struct shadow_stack *stack)
{
	return stack->has_seen_trigger;
}

static uint64_t earliest_start(const struct shadow_stack *stack, const struct frame *frame,
			       uint64_t gap_start)
{
	ARRAY_FOREACH (const struct frame, cut, stack->cut) {
		if (cut->address == frame->address && cut->callee.shown == frame->callee.shown &&
		    cut->since)
			return MIN(cut->since, gap_start);
	}
	return gap_start;
}

void shadow_stack_rejoin(struct shadow_stack *stack, uint64_t time, GArray *frames,
			 uint64_t gap_start)
{
	bool has_begun = false;

	ARRAY_FOREACH (struct frame, frame, frames) {
		has_begun |= rank_of(frame->callee.shown) == RANK_TRIGGER &&
			     (!top(stack) || frame->address < top(stack)->address);
		if (!has_begun)
			continue;
		frame->since = MIN(earliest_start(stack, frame, gap_start), time);
		shadow_stack_inherit(stack, time, frame);
		if (rank_of(frame->callee.shown) == RANK_TRIGGER)
			call_filter_backdate(stack->filter, time - frame->since);
	}
	g_array_set_size(stack->cut, 0);
}

void shadow_stack_mark(struct shadow_stack *stack, unsigned marks)
{
	ARRAY_FOREACH (struct frame, frame, stack->frames)
		frame->marks |= marks;
}

void shadow_stack_unwind(struct shadow_stack *stack, uint64_t time)
{
	stack_end_kernel_call(stack, time, MARK_END_UNSEEN);
	report_orphans(stack, time);
	while (top(stack))
		stack_pop_to(stack, stack->frames->len - 1, time,
			     lost_its_exit(top(stack)) ? MARK_END_UNSEEN : 0);
}

void shadow_stack_finish(struct shadow_stack *stack, uint64_t time)
{
	report_orphans(stack, time);
	/* Calls whose end no probe watches may have returned long ago. */
	while (top(stack) && ((top(stack)->marks & MARK_END_UNSEEN) || lost_its_exit(top(stack))))
		stack_pop_to(stack, stack->frames->len - 1, time, MARK_END_UNSEEN);
	call_filter_catch_up(stack->filter, time);
}
