/*
 * The fast path for views that sum calls up: one task's next entries and exits, as far as nothing
 * is special about them. A run goes ahead of the other tasks, and is inline so that a view's loop
 * branches once for each record. A view must stop at any step for which the order matters.
 */
#pragma once

#include "user/base/inline.h"
#include "user/trace/read/frame.h"
#include "user/trace/read/stream.h"

struct call_run {
	const struct trace_task *task;
	const struct step *next;
	const struct step *end;
	uint64_t until;
	struct frame *top;
	const struct frame *lowest; /* a shown call that the run does not leave */
	const struct frame *highest;
	uint64_t last_time;
	uint64_t waited_ns;
	uint64_t cost_ns;
};

/* Whether another step follows in the run. */
ALWAYS_INLINE static bool call_run_goes_on(const struct call_run *run)
{
	const struct step *step = run->next;

	return step != run->end && step->is_plain && step->time < run->until;
}

ALWAYS_INLINE static bool call_run_is_at_entry(const struct call_run *run)
{
	return run->next->kind == STEP_ENTRY;
}

/* These two return the function of the next step, or NULL if the run has to end before it. */
ALWAYS_INLINE static const struct trace_function *call_run_entering(const struct call_run *run)
{
	const struct resolved_function *function = run->next->function;

	return run->top != run->highest && !function->forks ? &function->public : NULL;
}

ALWAYS_INLINE static const struct trace_function *call_run_leaving(const struct call_run *run)
{
	const struct frame *frame = run->top;

	return frame != run->lowest && frame_is_plain(frame) ? &frame->function->public : NULL;
}

/* Returns the step's cost. */
ALWAYS_INLINE static uint64_t call_run_advance(struct call_run *run)
{
	const struct step *step = run->next++;
	uint64_t hit_ns = step->cost_ns - run->cost_ns;

	run->top->times.cost_ns += hit_ns;
	run->cost_ns = step->cost_ns;
	run->last_time = step->time;
	return hit_ns;
}

ALWAYS_INLINE static void call_run_enter(struct call_run *run)
{
	const struct step *step = run->next;

	call_run_advance(run);
	frame_begin_plain(++run->top, step, run->waited_ns);
}

/* Returns an exit that has its function, its time and the figures that views add up. */
ALWAYS_INLINE static struct event call_run_leave(struct call_run *run)
{
	const struct step *step = run->next;
	uint64_t hit_ns = call_run_advance(run);
	const struct frame *frame = run->top--;
	uint64_t total_ns = call_total_ns(&frame->times, step->time - run->waited_ns);
	struct call_split split =
		call_return(&frame->times, total_ns, hit_ns, frame->function, &run->top->times);

	return (struct event){ .kind = EVENT_EXIT,
			       .function = &frame->function->public,
			       .time = step->time,
			       .total_ns = total_ns,
			       .self_ns = split.self_ns,
			       .overhead_ns = split.overhead_ns,
			       .off_cpu_ns = frame->times.off_cpu_ns,
			       .calls_beneath = step->call_count - frame->call_count };
}

/* At an entry: whether its exit comes next. Most calls are such leaves, and they need no frame. */
ALWAYS_INLINE static bool call_run_is_at_leaf(const struct call_run *run)
{
	const struct step *exit = run->next + 1;

	return exit != run->end && exit->kind == STEP_EXIT && exit->is_plain &&
	       exit->time < run->until;
}

/* Takes both steps of a leaf. Returns its exit as call_run_leave() does. */
ALWAYS_INLINE static struct event call_run_take_leaf(struct call_run *run)
{
	const struct step *entry = run->next, *exit = entry + 1;
	struct call_times times = { .start = entry->time - run->waited_ns,
				    .cost_ns = exit->cost_ns - entry->cost_ns };
	uint64_t total_ns = exit->time - entry->time;

	call_run_advance(run);
	run->next++;
	run->cost_ns = exit->cost_ns;
	run->last_time = exit->time;
	struct call_split split =
		call_return(&times, total_ns, times.cost_ns, entry->function, &run->top->times);

	return (struct event){ .kind = EVENT_EXIT,
			       .function = &entry->function->public,
			       .time = exit->time,
			       .total_ns = total_ns,
			       .self_ns = split.self_ns,
			       .overhead_ns = split.overhead_ns,
			       .calls_beneath = exit->call_count - entry->call_count };
}
