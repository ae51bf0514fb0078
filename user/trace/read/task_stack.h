/*
 * Turns one task's steps into events, and times its calls. It applies the scopes, which are the
 * filters that a call passes on to its callees, and the window, which is the time that -r,
 * --disable, trace_on and trace_off leave visible.
 */
#pragma once

#include "user/trace/read/call_run.h"
#include "user/trace/read/spans.h"

#define WINDOW_ACTIONS (ACTION_TRACE_ON | ACTION_TRACE_OFF)

/* What all tasks share. */
struct call_rules {
	const struct filter_options *filter;
	struct function_table *functions;
	struct spans spans;
	struct scope outermost;
	bool has_scopes; /* some filter passes from a call to those beneath it */
	bool has_window; /* -r, --disable or a trigger may hide stretches of time */
	bool callers_only;
	bool events_outside_calls;
	bool events_everywhere;
	uint64_t start_time;
	bool enabled;
	bool finished;	   /* by a finish trigger */
	GPtrArray *hiding; /* the stacks that may have calls for trace_on to reveal */
};

struct task_stack {
	struct frame *frames;
	size_t height;
	size_t capacity;
	size_t revealed; /* the frames from here up began while the window was shut */
	unsigned depth;
	unsigned indent;
	size_t inherited; /* frames at the bottom that came with a fork */
	bool switched_out;
	bool is_waiting; /* for the tracer */
	bool has_exited;
	bool is_hiding; /* it is in rules->hiding */
	bool has_own_calls;
	uint32_t call_count;
	uint64_t cost_ns; /* of tracing, up to the latest entry or exit */
	uint64_t last_time;
	uint64_t waited_ns;
	uint64_t wait_counted_until;
	struct task *task;
	struct call_rules *rules;
	struct task_stack *process; /* the stack of the main thread, or NULL */
	struct task_stack *parent;  /* that of the parent's main thread, or NULL */
	GPtrArray *fork_site;	    /* the functions that led to the process's latest fork */
};

void task_stack_clear(struct task_stack *stack);

/* Yields the next event that must come before `step`. Returns false when there are no more. */
bool task_stack_prepare(struct task_stack *stack, const struct step *step, struct event *event);
/* Returns whether the step is shown. The caller copies event->text from the event's details. */
bool task_stack_apply(struct task_stack *stack, const struct step *step, struct event *event);

static inline bool task_stack_needs_preparing(const struct task_stack *stack)
{
	return stack->switched_out | stack->is_waiting | stack->rules->has_window;
}

/* Whether the filters show a message from extern.dat at this time, were it this task's. */
bool task_stack_wants_message(const struct task_stack *stack, uint64_t time);

/* Fills in the stack's side of a run. Returns false if its steps need more than a run does. */
bool task_stack_begin_run(struct task_stack *stack, struct call_run *run);
void task_stack_end_run(struct task_stack *stack, const struct call_run *run);

/* Shows the next of the calls that are open at the start of -r. False when there is no more. */
bool task_stack_open_window(struct task_stack *stack, struct event *event);
/* Gives a made-up exit for the innermost call that is shown. False when there is none. */
bool task_stack_unwind(struct task_stack *stack, uint64_t time, struct event *event);
/* A new array of struct open_call. With `recorded_only`, those entered within the trace and -r. */
GArray *task_stack_list(const struct task_stack *stack, bool recorded_only);
