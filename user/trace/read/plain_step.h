/*
 * The fast path for views that take every event: what task_stack_apply() does at a plain step when
 * there is no filter, inline and without the rare cases.
 */
#pragma once

#include "user/trace/read/task_stack.h"

/* Counts the step, and fills in what an entry and an exit have in common. Returns its cost. */
ALWAYS_INLINE static uint64_t plain_step_begin(struct task_stack *stack, struct frame *top,
					       const struct step *step, struct event *event)
{
	uint64_t hit_ns = step->cost_ns - stack->cost_ns;

	top->times.cost_ns += hit_ns;
	stack->cost_ns = step->cost_ns;
	stack->call_count = step->call_count;
	stack->last_time = step->time;
	event->task = &stack->task->public;
	event->time = step->time;
	event->address = step->address;
	event->marks = 0;
	event->made_up = event->is_cut_short = event->switched_off = false;
	event->earlier_ns = event->lost = 0;
	event->text = NULL;
	event->details = NULL;
	return hit_ns;
}

ALWAYS_INLINE static bool plain_step_enter(struct task_stack *stack, const struct step *step,
					   struct event *event)
{
	if (G_UNLIKELY(stack->height == stack->capacity || step->function->forks))
		return false;
	struct frame *caller = &stack->frames[stack->height++ - 1];

	plain_step_begin(stack, caller, step, event);
	frame_begin_plain(caller + 1, step, stack->waited_ns);
	stack->has_own_calls = true;
	event->kind = EVENT_ENTRY;
	event->function = &step->function->public;
	event->depth = stack->depth++;
	event->indent = stack->indent++;
	event->total_ns = event->self_ns = event->overhead_ns = 0;
	event->off_cpu_ns = event->waited_ns = event->calls_beneath = 0;
	return true;
}

ALWAYS_INLINE static bool plain_step_leave(struct task_stack *stack, const struct step *step,
					   struct event *event)
{
	struct frame *frame = &stack->frames[stack->height - 1];

	if (G_UNLIKELY(stack->height <= stack->inherited + 1 || !frame_is_plain(frame)))
		return false;
	uint64_t hit_ns = plain_step_begin(stack, frame, step, event);
	uint64_t total_ns = call_total_ns(&frame->times, step->time - stack->waited_ns);
	struct call_split split =
		call_return(&frame->times, total_ns, hit_ns, frame->function, &frame[-1].times);

	stack->height--;
	event->kind = EVENT_EXIT;
	event->function = &frame->function->public;
	event->depth = --stack->depth;
	event->indent = --stack->indent;
	event->total_ns = total_ns;
	event->self_ns = split.self_ns;
	event->overhead_ns = split.overhead_ns;
	event->off_cpu_ns = frame->times.off_cpu_ns;
	event->waited_ns = stack->waited_ns - frame->waited_ns;
	event->calls_beneath = step->call_count - frame->call_count;
	return true;
}

/* Returns false, and changes nothing, if the step needs more. The rules must not filter. */
ALWAYS_INLINE static bool plain_step_take(struct task_stack *stack, const struct step *step,
					  struct event *event)
{
	if (G_UNLIKELY(!step->is_plain || stack->switched_out || stack->is_waiting ||
		       !stack->height || step->time < stack->last_time))
		return false;
	return step->kind == STEP_ENTRY ? plain_step_enter(stack, step, event)
					: plain_step_leave(stack, step, event);
}
