#include "user/trace/read/task_stack.h"

#include "user/base/inline.h"

#define SMALLEST_STACK 8

void task_stack_clear(struct task_stack *stack)
{
	g_free(stack->frames);
	g_clear_pointer(&stack->fork_site, g_ptr_array_unref);
}

static inline const struct scope *current_scope(const struct task_stack *stack)
{
	return stack->height && stack->rules->has_scopes ? &stack->frames[stack->height - 1].scope
							 : &stack->rules->outermost;
}

/* The time on the task's own clock. */
static inline uint64_t own_time(const struct task_stack *stack)
{
	return stack->last_time - stack->waited_ns;
}

static inline void start_timing(const struct task_stack *stack, struct frame *frame)
{
	frame->times = (struct call_times){ .start = own_time(stack) };
	frame->waited_ns = stack->waited_ns;
	frame->call_count = stack->call_count;
}

static inline bool window_is_open(const struct call_rules *rules, uint64_t time)
{
	return rules->enabled && time >= rules->start_time;
}

static inline void describe(const struct task_stack *stack, enum event_kind kind,
			    const struct step *step, struct event *event)
{
	event->kind = kind;
	event->task = &stack->task->public;
	event->function = NULL;
	event->time = stack->last_time;
	event->address = step->address;
	event->depth = stack->depth;
	event->indent = stack->indent;
	event->marks = 0;
	event->made_up = step->made_up;
	event->switched_off = false;
	event->total_ns = event->self_ns = event->off_cpu_ns = event->earlier_ns = event->lost = 0;
	event->calls_beneath = event->waited_ns = event->overhead_ns = 0;
	event->text = NULL;
	event->details = step->details;
}

static inline void show_entry(struct task_stack *stack, struct frame *frame,
			      const struct step *step, struct event *event)
{
	describe(stack, EVENT_ENTRY, step, event);
	event->function = &frame->function->public;
	event->marks = frame->marks;
	frame->flags |= FRAME_SHOWN;
	stack->depth++;
	stack->indent++;
}

static inline struct frame *push(struct task_stack *stack, const struct step *step,
				 struct resolved_function *function)
{
	if (stack->height == stack->capacity) {
		stack->capacity = MAX(stack->capacity * 2, SMALLEST_STACK);
		stack->frames = g_renew(struct frame, stack->frames, stack->capacity);
	}
	if (stack->rules->has_scopes)
		stack->frames[stack->height].scope = *current_scope(stack);
	struct frame *frame = &stack->frames[stack->height++];

	frame->function = function;
	frame->address = step->address;
	start_timing(stack, frame);
	frame->earlier_ns = 0;
	frame->marks = step->marks;
	frame->flags = 0;
	return frame;
}

/* The rule for the call that `step` begins. If that differs from the function's, it is in `own`. */
static const struct rule *rule_of_call(const struct call_rules *rules,
				       const struct trace_function *function,
				       const struct step *step, struct rule *own)
{
	if (G_LIKELY(!function->rule.conditions))
		return &function->rule;
	if (!step->details || !step->details->is_tested)
		trace_warn("calls to %s that lack the argument count as not meeting its condition",
			   function->name);
	*own = selector_rule_for_call(rules->functions->selector, &function->rule,
				      step->details ? step->details->met : 0);
	return own;
}

static inline unsigned pass_scope(const struct call_rules *rules, struct frame *frame,
				  const struct step *step)
{
	const struct trace_function *function = &frame->function->public;
	struct rule own;

	if (!rules->has_scopes ||
	    scope_enter(&frame->scope, rules->filter, rule_of_call(rules, function, step, &own),
			function->size))
		return FRAME_WANTED;
	return function->size < frame->scope.min_size ? FRAME_DISCARDED : 0;
}

/* Shows a new frame if the filters and the window allow it. */
ALWAYS_INLINE static bool show_if_wanted(struct task_stack *stack, struct frame *frame,
					 const struct step *step, struct event *event)
{
	if (G_UNLIKELY(stack->rules->has_window)) {
		if (step->time < stack->rules->start_time)
			frame->flags |= FRAME_UNRECORDED;
		if (!stack->rules->enabled && !stack->is_hiding) {
			stack->is_hiding = true;
			g_ptr_array_add(stack->rules->hiding, stack);
		}
		if (!window_is_open(stack->rules, step->time))
			return false;
		stack->revealed = stack->height;
	}
	if (!(frame->flags & FRAME_WANTED))
		return false;
	show_entry(stack, frame, step, event);
	return true;
}

static void remember_fork_site(struct task_stack *stack)
{
	struct task_stack *process = stack->process ? stack->process : stack;

	if (!process->fork_site)
		process->fork_site = g_ptr_array_new();
	g_ptr_array_set_size(process->fork_site, 0);
	/* The depth field of a child's record cannot count more inherited calls than this. */
	for (size_t i = 0; i < MIN(stack->height, CALL_RECORD_DEPTH_MASK + 1); i++)
		g_ptr_array_add(process->fork_site, stack->frames[i].function);
}

G_GNUC_NO_INLINE static bool enter_made_up(struct task_stack *stack, const struct step *step,
					   struct event *event)
{
	const GPtrArray *site = stack->parent ? stack->parent->fork_site : NULL;
	bool is_inherited = !stack->has_own_calls && stack->inherited == stack->height;
	struct resolved_function *function = step->function;

	if (!function && is_inherited && site && stack->height < site->len)
		function = site->pdata[stack->height];
	stack->inherited += is_inherited;

	struct frame *frame = push(stack, step, function);

	frame->flags = FRAME_UNRECORDED | (function ? pass_scope(stack->rules, frame, step) : 0);
	if (!step->function &&
	    (function ? frame->flags & FRAME_WANTED : !stack->rules->has_scopes)) {
		frame->flags ^= (frame->flags & FRAME_WANTED) | FRAME_INDENTS;
		stack->indent++;
	}
	return show_if_wanted(stack, frame, step, event);
}

static inline bool enter(struct task_stack *stack, const struct step *step, struct event *event)
{
	if (G_UNLIKELY(step->made_up))
		return enter_made_up(stack, step, event);
	struct frame *frame = push(stack, step, step->function);

	frame->flags = pass_scope(stack->rules, frame, step);
	stack->has_own_calls = true;
	if (G_UNLIKELY(step->function->forks))
		remember_fork_site(stack);
	return show_if_wanted(stack, frame, step, event);
}

ALWAYS_INLINE static bool leave(struct task_stack *stack, const struct step *step, uint64_t hit_ns,
				struct event *event)
{
	struct frame *frame = &stack->frames[--stack->height];
	uint64_t total = call_total_ns(&frame->times, own_time(stack));
	struct call_split split;

	if (G_UNLIKELY(!stack->height)) {
		split = call_split(&frame->times, total);
	} else if (G_UNLIKELY(frame->flags & FRAME_DISCARDED)) {
		split = call_split(&frame->times, total);
		call_merge_into(&frame->times, &frame[-1].times);
	} else {
		split = call_return(&frame->times, total, hit_ns, frame->function,
				    &frame[-1].times);
	}
	if (G_UNLIKELY(stack->revealed > stack->height))
		stack->revealed = stack->height;
	if (G_UNLIKELY(stack->inherited > stack->height))
		stack->inherited = stack->height;
	if (!(frame->flags & FRAME_SHOWN)) {
		stack->indent -= !!(frame->flags & FRAME_INDENTS);
		return false;
	}
	stack->indent--;
	stack->depth--;
	describe(stack, EVENT_EXIT, step, event);
	event->function = &frame->function->public;
	event->address = frame->address;
	event->marks = frame->marks | step->marks;
	event->switched_off = !stack->rules->enabled;
	event->total_ns = total;
	event->self_ns = split.self_ns;
	event->overhead_ns = split.overhead_ns;
	event->off_cpu_ns = frame->times.off_cpu_ns;
	event->waited_ns = stack->waited_ns - frame->waited_ns;
	event->earlier_ns = frame->earlier_ns;
	event->calls_beneath = stack->call_count - frame->call_count;
	return true;
}

static bool wants_events(const struct task_stack *stack, bool also_outside_calls)
{
	const struct call_rules *rules = stack->rules;
	const struct scope *scope = current_scope(stack);
	const struct resolved_function *caller =
		stack->height ? stack->frames[stack->height - 1].function : NULL;
	/* An exec ends the old program's calls before their exits appear in the stream. */
	bool in_call = stack->height > stack->inherited && !(caller && caller->execs);

	return !rules->filter->no_event &&
	       (in_call || also_outside_calls || rules->events_outside_calls) &&
	       (rules->events_everywhere ||
		(scope->selected && !scope->excluded && scope->depth_left));
}

bool task_stack_wants_message(const struct task_stack *stack, uint64_t time)
{
	const struct scope *scope = current_scope(stack);

	return !stack->rules->filter->no_event && window_is_open(stack->rules, time) &&
	       scope->selected && !scope->excluded;
}

static bool switch_out(struct task_stack *stack, const struct step *step, struct event *event)
{
	const struct call_rules *rules = stack->rules;
	bool preempted = step->address == EVENT_ID_PREEMPTED;
	bool wanted = wants_events(stack, false) && !step->too_short && !rules->callers_only &&
		      !rules->filter->no_sched && !(preempted && rules->filter->no_sched_preempt);
	struct frame *frame =
		push(stack, step,
		     function_table_pseudo(rules->functions,
					   preempted ? FUNCTION_PREEMPTED : FUNCTION_SCHEDULE));

	frame->flags = step->too_short ? FRAME_DISCARDED : wanted ? FRAME_WANTED : 0;
	stack->switched_out = true;
	return show_if_wanted(stack, frame,
			      &(struct step){ .time = step->time, .address = step->address },
			      event);
}

static bool switch_in(struct task_stack *stack, struct step step, struct event *event)
{
	if (!stack->switched_out)
		return false;
	struct frame *frame = &stack->frames[stack->height - 1];

	frame->times.off_cpu_ns = call_total_ns(&frame->times, own_time(stack));
	stack->switched_out = false;
	/* A switch from TID.dat was decoded as an event, and its name is no return value. */
	if (step.details && step.details->text)
		step.details = NULL;
	return leave(stack, &step, 0, event);
}

static bool is_named_event(const struct step *step)
{
	return step->details && step->details->named.name;
}

static bool show_instant(struct task_stack *stack, const struct step *step, struct event *event)
{
	bool is_shown = window_is_open(stack->rules, step->time) &&
			wants_events(stack, is_named_event(step) || step->asked_for) &&
			(!stack->switched_out || step->asked_for);

	describe(stack, EVENT_INSTANT, step, event);
	if (!is_named_event(step))
		return is_shown;
	return spans_add(&stack->rules->spans, event, step->details, stack->waited_ns, is_shown);
}

/* Counts the current wait up to now. Returns whether that part is shown, inside a shown call. */
static bool count_wait(struct task_stack *stack, struct event *event)
{
	uint64_t waited_ns = stack->is_waiting ? stack->last_time - stack->wait_counted_until : 0;

	stack->wait_counted_until = stack->last_time;
	stack->waited_ns += waited_ns;
	if (!waited_ns || !stack->depth)
		return false;
	describe(stack, EVENT_WAIT, &(struct step){ 0 }, event);
	event->function = &function_table_pseudo(stack->rules->functions, FUNCTION_WAIT)->public;
	event->waited_ns = waited_ns;
	return true;
}

G_GNUC_NO_INLINE static bool apply_other(struct task_stack *stack, const struct step *step,
					 struct event *event)
{
	switch (step->kind) {
	case STEP_SWITCH_OUT:
		return switch_out(stack, step, event);
	case STEP_SWITCH_IN:
		return switch_in(stack, *step, event);
	case STEP_LOST:
		describe(stack, EVENT_LOST, step, event);
		event->address = 0;
		event->lost = step->address;
		return window_is_open(stack->rules, step->time);
	case STEP_INSTANT:
		return show_instant(stack, step, event);
	case STEP_WAIT_BEGIN:
	case STEP_WAIT_END:
		stack->is_waiting = step->kind == STEP_WAIT_BEGIN;
		stack->wait_counted_until = stack->last_time;
		return false;
	default:
		stack->task->public.session = &step->session->public;
		return false;
	}
}

bool task_stack_apply(struct task_stack *stack, const struct step *step, struct event *event)
{
	stack->last_time = MAX(stack->last_time, step->time);
	if (G_UNLIKELY(step->kind > STEP_EXIT))
		return apply_other(stack, step, event);
	uint64_t hit_ns = step->cost_ns - stack->cost_ns;

	stack->call_count = step->call_count;
	if (G_LIKELY(stack->height))
		stack->frames[stack->height - 1].times.cost_ns += hit_ns;
	stack->cost_ns = step->cost_ns;
	return step->kind == STEP_EXIT ? leave(stack, step, hit_ns, event)
				       : enter(stack, step, event);
}

bool task_stack_begin_run(struct task_stack *stack, struct call_run *run)
{
	if (task_stack_needs_preparing(stack) || stack->rules->has_scopes || !stack->depth ||
	    !stack->has_own_calls || run->next->time < stack->last_time)
		return false;
	size_t outermost = stack->height - stack->depth;

	run->task = &stack->task->public;
	run->top = &stack->frames[stack->height - 1];
	run->lowest = &stack->frames[MAX(outermost + 1, stack->inherited) - 1];
	run->highest = &stack->frames[stack->capacity - 1];
	run->last_time = stack->last_time;
	run->waited_ns = stack->waited_ns;
	run->cost_ns = stack->cost_ns;
	return true;
}

void task_stack_end_run(struct task_stack *stack, const struct call_run *run)
{
	size_t height = run->top - stack->frames + 1;

	stack->depth += height - stack->height;
	stack->indent += height - stack->height;
	stack->height = height;
	stack->last_time = run->last_time;
	stack->cost_ns = run->cost_ns;
	stack->call_count = run->next[-1].call_count;
}

/* Returns whether the step ends the trace. */
static bool fire_triggers(struct task_stack *stack, const struct step *step)
{
	struct call_rules *rules = stack->rules;

	if (step->kind != STEP_ENTRY || step->made_up)
		return false;
	struct rule own;
	const struct rule *rule = rule_of_call(rules, &step->function->public, step, &own);
	struct scope scope = *current_scope(stack);

	if (!(rule->actions & (WINDOW_ACTIONS | ACTION_FINISH)))
		return false;
	scope_enter(&scope, rules->filter, rule, step->function->public.size);
	/* As when recording, a trigger also fires outside -F, and trace_off wins. */
	if (scope.excluded)
		return false;
	if (rule->actions & WINDOW_ACTIONS)
		rules->enabled = !(rule->actions & ACTION_TRACE_OFF);
	return rule->actions & ACTION_FINISH;
}

/* Shows the next call that began while the window was closed. Its time counts from now. */
static bool reveal(struct task_stack *stack, struct event *event)
{
	while (stack->revealed < stack->height) {
		if (count_wait(stack, event))
			return true;
		struct frame *frame = &stack->frames[stack->revealed++];

		if (!(frame->flags & FRAME_UNRECORDED) && !(frame->marks & MARK_ENTERED_EARLIER))
			frame->earlier_ns = call_total_ns(&frame->times, own_time(stack));
		if (frame->earlier_ns)
			frame->marks |= MARK_ENTERED_EARLIER;
		start_timing(stack, frame);
		if (frame->flags & FRAME_WANTED) {
			show_entry(stack, frame,
				   &(struct step){ .address = frame->address, .made_up = true },
				   event);
			return true;
		}
	}
	return false;
}

/* trace_on applies to all tasks, even those that take no step until long after it. */
static bool reveal_everywhere(struct call_rules *rules, uint64_t time, struct event *event)
{
	while (rules->hiding->len) {
		struct task_stack *stack = rules->hiding->pdata[rules->hiding->len - 1];

		if (!stack->has_exited && stack->revealed < stack->height) {
			stack->last_time = MAX(stack->last_time, time);
			if (reveal(stack, event))
				return true;
		}
		stack->is_hiding = false;
		g_ptr_array_set_size(rules->hiding, (int)rules->hiding->len - 1);
	}
	return false;
}

bool task_stack_open_window(struct task_stack *stack, struct event *event)
{
	if (!stack->rules->enabled || stack->revealed == stack->height)
		return false;
	stack->last_time = MAX(stack->last_time, stack->rules->start_time);
	return reveal(stack, event);
}

/* Whether only a task that is on a CPU can take this step. */
static bool is_own_step(const struct task_stack *stack, const struct step *step)
{
	if (step->kind == STEP_INSTANT)
		return is_named_event(step) || !(stack->switched_out || stack->is_waiting);
	return step->kind != STEP_SWITCH_IN && step->kind != STEP_WAIT_BEGIN &&
	       step->kind != STEP_WAIT_END;
}

bool task_stack_prepare(struct task_stack *stack, const struct step *step, struct event *event)
{
	bool runs = is_own_step(stack, step);
	bool wakes = step->kind == STEP_SWITCH_IN && stack->switched_out;

	stack->last_time = MAX(stack->last_time, step->time);
	/* A wait is cut in two wherever a call begins or ends in it, so that the parts nest. */
	if ((runs || wakes || step->kind == STEP_WAIT_END) && count_wait(stack, event))
		return true;
	if (!runs)
		return false;
	/* The task is running, so its switch-in was lost. */
	if (switch_in(stack, (struct step){ .marks = MARK_END_UNSEEN }, event))
		return true;
	if (!stack->rules->has_window)
		return false;
	bool finishes = fire_triggers(stack, step);

	if (window_is_open(stack->rules, step->time) &&
	    (reveal(stack, event) || reveal_everywhere(stack->rules, step->time, event)))
		return true;
	stack->rules->finished = finishes;
	return false;
}

bool task_stack_unwind(struct task_stack *stack, uint64_t time, struct event *event)
{
	struct step step = { .made_up = true };

	stack->last_time = MAX(stack->last_time, time);
	if (count_wait(stack, event) || switch_in(stack, step, event))
		return true;
	while (stack->height) {
		if (leave(stack, &step, 0, event))
			return true;
	}
	return false;
}

GArray *task_stack_list(const struct task_stack *stack, bool recorded_only)
{
	GArray *calls = ARRAY_NEW(struct open_call);
	unsigned left_out = FRAME_DISCARDED | (recorded_only ? FRAME_UNRECORDED : 0);

	for (size_t i = 0; i < stack->height; i++) {
		const struct frame *frame = &stack->frames[i];

		if (!frame->function || (frame->flags & left_out))
			continue;
		struct open_call call = { &frame->function->public, frame->address, frame->marks };

		g_array_append_val(calls, call);
	}
	return calls;
}
