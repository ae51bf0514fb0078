#include "user/calls/call_filter.h"

#include "user/base/containers.h"

#define CHILD_MARKS (MARK_CHILDREN_UNSEEN | MARK_MUTED)

struct call {
	struct function *function;
	struct scope scope;
	uint64_t start;
	uint64_t own_start; /* on the clock of own_time() */
	uint64_t start_cost_ns;
	struct entry_details *details;
	unsigned marks;
	unsigned exit_marks;
	bool wanted; /* by the filters, whether or not tracing is switched on */
	bool shown;
};

struct call_filter {
	struct filter_state *state;
	void *thread;
	GArray *calls;
	unsigned room;
	unsigned passed_on; /* calls below this depth have been written, if they are shown */
	unsigned revealed;  /* calls from this depth on began while tracing was off */
	unsigned wanted_count;
	uint64_t last_time;
	uint64_t waiting_since; /* 0 while the thread runs */
	uint64_t waited_ns;
	struct wait_record last_wait;
	struct cost_clock costs;
};

struct filter_state filter_state_initial(const struct filter_options *options,
					 const struct selector *selector,
					 const struct call_sink *sink)
{
	return (struct filter_state){
		.options = options,
		.selector = selector,
		.sink = sink,
		.outermost = scope_outermost(options, selector),
		.callers_only = selector_actions(selector) & ACTION_CALLER,
		.has_switches = selector_actions(selector) & SWITCH_ACTIONS,
		.enabled = !options->start_disabled,
	};
}

struct call_filter *call_filter_new(struct filter_state *state, void *thread)
{
	struct call_filter *filter = g_new0(struct call_filter, 1);

	filter->state = state;
	filter->thread = thread;
	filter->calls = ARRAY_NEW(struct call);
	return filter;
}

static void drop_details(const struct call_filter *filter, const struct call *call)
{
	if (call->details)
		filter->state->sink->free_details(call->details);
}

void call_filter_free(struct call_filter *filter)
{
	ARRAY_FOREACH (const struct call, call, filter->calls)
		drop_details(filter, call);
	g_array_unref(filter->calls);
	g_free(filter);
}

/* The time on a clock that stops while the thread waits for the tracer. */
static inline uint64_t own_time(const struct call_filter *filter, uint64_t time)
{
	const struct wait_record *last = &filter->last_wait;

	if (G_UNLIKELY(filter->waiting_since))
		time = MIN(time, filter->waiting_since);
	if (G_UNLIKELY(time < last->end))
		time += last->end - MAX(time, last->start);
	return time - MIN(time, filter->waited_ns);
}

static inline uint64_t duration(const struct call_filter *filter, const struct call *call,
				uint64_t time)
{
	return MAX(own_time(filter, time), call->own_start) - call->own_start;
}

/* A hit shows that the thread runs, even if the end of its wait was lost. */
static inline void note_running(struct call_filter *filter, uint64_t time)
{
	if (G_UNLIKELY(filter->waiting_since) && time > filter->waiting_since)
		filter->waiting_since = 0;
}

static unsigned relevant_marks(const struct call *call, unsigned marks)
{
	return marks & ~SEEN_AT_MASK & ~(call->scope.depth_left ? 0 : CHILD_MARKS);
}

void call_filter_charge(struct call_filter *filter, uint64_t before_ns, uint64_t after_ns)
{
	filter->costs.cost_ns += filter->costs.after_ns + before_ns;
	filter->costs.after_ns = after_ns;
}

static inline uint64_t pass_cost(struct call_filter *filter, uint64_t until_ns)
{
	uint64_t passed_ns = filter->costs.passed_ns;

	filter->costs.passed_ns = MAX(passed_ns, until_ns);
	return filter->costs.passed_ns - passed_ns;
}

/* An entry is held back until its call, or one beneath it, is known to pass -t and -C. */
static void pass_on(struct call_filter *filter, unsigned depth)
{
	for (; filter->passed_on < depth; filter->passed_on++) {
		const struct call *call =
			&g_array_index(filter->calls, struct call, filter->passed_on);

		if (call->shown)
			filter->state->sink->entry(
				filter->thread, call->start, call->function, call->marks,
				pass_cost(filter, call->start_cost_ns), call->details);
	}
}

static inline bool has_qualified(const struct call_filter *filter, const struct call *call,
				 uint64_t time)
{
	unsigned actions = actions_of(call->function);

	if (!call->shown)
		return false;
	return (actions & ACTION_TRACE) ||
	       ((!call->scope.min_time_ns ||
		 duration(filter, call, time) >= call->scope.min_time_ns) &&
		(!filter->state->callers_only || (actions & ACTION_CALLER)));
}

static void apply_switches(struct filter_state *state, unsigned actions, uint64_t time)
{
	if ((actions & ACTION_TRACE_ON) && !state->enabled) {
		state->enabled = true;
		state->enabled_since = time;
	}
	if (actions & ACTION_TRACE_OFF)
		state->enabled = false;
}

void filter_state_switch(struct filter_state *state, unsigned actions, uint64_t time)
{
	apply_switches(state, actions, time);
	state->finished |= !!(actions & ACTION_FINISH);
}

static inline bool is_on(const struct filter_state *state)
{
	return state->enabled && !state->finished;
}

struct cost_clock *call_filter_costs(struct call_filter *filter)
{
	return &filter->costs;
}

/* Another thread could switch tracing on or off in the middle of such calls. */
bool call_filter_takes_plain_calls(const struct call_filter *filter, struct scope *scope)
{
	const struct filter_state *state = filter->state;

	if (!filter->calls->len || !is_on(state) || state->callers_only || state->has_switches ||
	    filter->waiting_since)
		return false;
	*scope = ARRAY_LAST(struct call, filter->calls)->scope;
	return scope->selected && !scope->excluded && !scope->min_size &&
	       (scope->min_time_ns || filter->passed_on == filter->calls->len);
}

void call_filter_note_time(struct call_filter *filter, uint64_t time)
{
	filter->last_time = time;
}

/* Shows the calls that began while tracing was off, from when any thread switched it on. */
static inline void reveal(struct call_filter *filter, uint64_t time)
{
	if (G_LIKELY(filter->revealed == filter->calls->len) || !is_on(filter->state))
		return;
	uint64_t start = MAX(filter->last_time, MIN(filter->state->enabled_since, time));

	filter->passed_on = MIN(filter->passed_on, filter->revealed);
	for (; filter->revealed < filter->calls->len; filter->revealed++) {
		struct call *call = &g_array_index(filter->calls, struct call, filter->revealed);

		call->shown = call->wanted;
		call->start = start;
		call->start_cost_ns = filter->costs.cost_ns;
		call->marks |= MARK_ENTERED_EARLIER;
	}
}

/* The time of a call that is left out looks like its caller's own, so the caller is marked. */
static void mark_caller_of_hidden_call(struct call_filter *filter)
{
	for (unsigned depth = filter->revealed; depth-- > 0;) {
		struct call *call = &g_array_index(filter->calls, struct call, depth);

		if (call->shown) {
			call->exit_marks |= MARK_CHILDREN_UNSEEN;
			return;
		}
	}
}

unsigned call_filter_test(struct call_filter *filter, struct function *function, unsigned marks)
{
	const struct call *caller =
		filter->calls->len ? ARRAY_LAST(struct call, filter->calls) : NULL;

	/* A split-off part has arguments of its own, and the function itself has been tested. */
	if (function->is_split_part && caller &&
	    caller->function->selection->rule.conditions == function->selection->rule.conditions)
		return 0;
	return filter->state->sink->test(filter->thread, function, marks & SEEN_AT_MASK);
}

void call_filter_enter(struct call_filter *filter, uint64_t time, struct function *function,
		       unsigned marks, unsigned met)
{
	struct filter_state *state = filter->state;
	const struct rule *rule = &function->selection->rule;
	struct scope scope = filter->calls->len ? ARRAY_LAST(struct call, filter->calls)->scope
						: state->outermost;
	struct rule own_rule;

	note_running(filter, time);
	if (G_UNLIKELY(rule->conditions)) {
		own_rule = selector_rule_for_call(state->selector, rule, met);
		rule = &own_rule;
	}
	/* The split-off part of an -F function is no second call of it. */
	if (function->is_split_part && scope.selected && scope.depth_left) {
		own_rule = *rule;
		own_rule.actions &= ~ACTION_FILTER;
		rule = &own_rule;
	}
	bool wanted = scope_enter(&scope, state->options, rule, function->size);

	reveal(filter, time);
	if (rule->actions && !scope.excluded && !(marks & (MARK_ENTERED_EARLIER | MARK_RESUMED))) {
		apply_switches(state, rule->actions, time);
		reveal(filter, time);
	}
	if (G_LIKELY(is_on(state)))
		filter->revealed++;
	else if (wanted)
		mark_caller_of_hidden_call(filter);
	struct call *call = ARRAY_PUSH(struct call, filter->calls, &filter->room);

	call->function = function;
	call->scope = scope;
	call->start = time;
	call->own_start = own_time(filter, time);
	call->start_cost_ns = filter->costs.cost_ns;
	call->marks = relevant_marks(call, marks);
	call->exit_marks = 0;
	call->wanted = wanted;
	call->shown = wanted && is_on(state);
	call->details =
		call->shown && (marks & SEEN_AT_MASK) && state->sink->keep_details
			? state->sink->keep_details(filter->thread, function, marks & SEEN_AT_MASK)
			: NULL;
	filter->wanted_count += wanted;
	filter->last_time = time;
	if (has_qualified(filter, call, time))
		pass_on(filter, filter->calls->len);
	state->finished |= (rule->actions & ACTION_FINISH) && !scope.excluded;
}

void call_filter_backdate(struct call_filter *filter, uint64_t ns)
{
	ARRAY_LAST(struct call, filter->calls)->own_start -= ns;
}

void call_filter_exit(struct call_filter *filter, uint64_t time, unsigned marks)
{
	const struct call *call = ARRAY_LAST(struct call, filter->calls);
	unsigned depth = filter->calls->len;

	note_running(filter, time);
	reveal(filter, time);
	if (has_qualified(filter, call, time))
		pass_on(filter, depth);
	if (call->shown && filter->passed_on == depth && !filter->state->finished)
		filter->state->sink->exit(
			filter->thread, time, call->function,
			relevant_marks(call, marks | call->exit_marks) & ~call->marks,
			pass_cost(filter, filter->costs.cost_ns), marks & SEEN_RETURNING);
	if ((actions_of(call->function) & ACTION_SNAPSHOT) && call->shown &&
	    duration(filter, call, time) >= call->function->selection->rule.snapshot_ns &&
	    filter->state->sink->slow)
		filter->state->sink->slow(filter->thread, call->function, call->start, time,
					  duration(filter, call, time));
	drop_details(filter, call);
	filter->wanted_count -= call->wanted;
	filter->last_time = time;
	filter->revealed = MIN(filter->revealed, depth - 1);
	filter->passed_on = MIN(filter->passed_on, depth - 1);
	array_drop_last(filter->calls);
}

void call_filter_lose(struct call_filter *filter, uint64_t time, uint64_t calls)
{
	reveal(filter, time);
	filter->last_time = time;
	pass_on(filter, filter->calls->len);
	if (calls)
		filter->state->sink->lost(filter->thread, time, calls);
}

void call_filter_begin_wait(struct call_filter *filter, uint64_t start)
{
	filter->waiting_since = filter->waiting_since ?: start;
}

bool call_filter_wait(struct call_filter *filter, uint64_t start, uint64_t end)
{
	filter->waiting_since = 0;
	start = MAX(start, filter->last_wait.end);
	if (end <= start)
		return false;
	filter->last_wait = (struct wait_record){ start, end };
	filter->waited_ns += end - start;
	return filter->wanted_count && !filter->state->finished;
}

void call_filter_catch_up(struct call_filter *filter, uint64_t time)
{
	if (time >= filter->state->enabled_since)
		reveal(filter, time);
	for (unsigned depth = filter->calls->len; depth > filter->passed_on; depth--) {
		if (has_qualified(filter, &g_array_index(filter->calls, struct call, depth - 1),
				  time))
			pass_on(filter, depth);
	}
}

bool call_filter_is_inside(const struct call_filter *filter)
{
	return filter->wanted_count && is_on(filter->state) && !filter->waiting_since;
}

uint64_t call_filter_last_time(const struct call_filter *filter)
{
	return filter->last_time;
}

uint64_t call_filter_waited_ns(const struct call_filter *filter)
{
	return filter->waited_ns;
}
