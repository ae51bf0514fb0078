/* Applies the filters to one thread's balanced calls, and passes on those that are shown. */
#pragma once

#include "schema/trace_format.h"
#include "user/filter/scope.h"
#include "user/plan/model/function_plan.h"

/*
 * Where in a call the current hit lies, which says what its registers hold. These are passed along
 * with the marks of enum call_mark.
 */
enum seen_at {
	SEEN_AT_CALL = 1 << 16,
	SEEN_AT_JUMP = 1 << 17,
	SEEN_AT_ENTRY = 1 << 18,
	SEEN_RETURNING = 1 << 19,
};

#define SEEN_AT_MASK (SEEN_AT_CALL | SEEN_AT_JUMP | SEEN_AT_ENTRY | SEEN_RETURNING)

/* What a sink keeps of the hit that began a call, such as its arguments. */
struct entry_details;

/*
 * Where shown calls go. `thread` is the value given to call_filter_new(). `cost_ns` is what tracing
 * has cost it since its last entry or exit here.
 */
struct call_sink {
	void (*entry)(void *thread, uint64_t time, struct function *function, unsigned marks,
		      uint64_t cost_ns, const struct entry_details *details);
	void (*exit)(void *thread, uint64_t time, struct function *function, unsigned marks,
		     uint64_t cost_ns, bool seen_returning);
	void (*lost)(void *thread, uint64_t time, uint64_t calls);
	/* Returns the conditions that a call meets. `seen_at` is 0 if it began unseen. */
	unsigned (*test)(void *thread, struct function *function, enum seen_at seen_at);
	/* Optional. Follows the exit of a call that fires its snapshot trigger. */
	void (*slow)(void *thread, const struct function *function, uint64_t start, uint64_t end,
		     uint64_t duration_ns);
	/* Optional. An entry may be passed on long after its hit. */
	struct entry_details *(*keep_details)(void *thread, struct function *function,
					      enum seen_at seen_at);
	void (*free_details)(struct entry_details *details);
};

/* What all threads of a recording share. */
struct filter_state {
	const struct filter_options *options;
	const struct selector *selector;
	const struct call_sink *sink;
	struct scope outermost;
	bool callers_only; /* -C */
	bool has_switches; /* there are triggers that set the next two */
	bool enabled;	   /* the trace_on and trace_off triggers */
	bool finished;	   /* the finish trigger */
	uint64_t enabled_since;
};

struct filter_state filter_state_initial(const struct filter_options *options,
					 const struct selector *selector,
					 const struct call_sink *sink);
/* Applies SWITCH_ACTIONS that no call has caused. `has_switches` must be set. */
void filter_state_switch(struct filter_state *state, unsigned actions, uint64_t time);

struct call_filter;

struct call_filter *call_filter_new(struct filter_state *state, void *thread);
void call_filter_free(struct call_filter *filter);

/* What tracing has cost a thread. */
struct cost_clock {
	uint64_t cost_ns;   /* up to the time of its last hit */
	uint64_t after_ns;  /* the rest of that hit */
	uint64_t passed_ns; /* up to its last entry or exit in the sink */
};

/* These three are for calls that go straight to the trace. */
struct cost_clock *call_filter_costs(struct call_filter *filter);
/* Whether a call without a rule of its own would be shown, as far as `scope` lets it. */
bool call_filter_takes_plain_calls(const struct call_filter *filter, struct scope *scope);
void call_filter_note_time(struct call_filter *filter, uint64_t time);

/* Before each hit: what it costs the thread before the hit's time, and after it. */
void call_filter_charge(struct call_filter *filter, uint64_t before_ns, uint64_t after_ns);
/* Returns the conditions that the call which is about to begin meets. */
unsigned call_filter_test(struct call_filter *filter, struct function *function, unsigned marks);
/*
 * Marks about a call's children count only if those children would be shown. A call that begins
 * after trace_off is shown from the next trace_on, if it lasts until then.
 */
void call_filter_enter(struct call_filter *filter, uint64_t time, struct function *function,
		       unsigned marks, unsigned met);
/* The innermost call may have begun this much earlier, which -t and its triggers are to count. */
void call_filter_backdate(struct call_filter *filter, uint64_t ns);
void call_filter_exit(struct call_filter *filter, uint64_t time, unsigned marks);
void call_filter_lose(struct call_filter *filter, uint64_t time, uint64_t calls);
/*
 * The thread stands still for the tracer from `start`. That time counts towards neither -t nor a
 * trigger. Announcing a wait is optional, and call_filter_wait() or the next call ends it.
 */
void call_filter_begin_wait(struct call_filter *filter, uint64_t start);
/* Returns whether the wait lies in a call that may be shown, so that the trace needs it. */
bool call_filter_wait(struct call_filter *filter, uint64_t start, uint64_t end);
/* Passes on the open calls that have lasted long enough by now. */
void call_filter_catch_up(struct call_filter *filter, uint64_t time);
/* Whether the thread is inside a call that is shown, or will be if it lasts, and is not waiting. */
bool call_filter_is_inside(const struct call_filter *filter);
/* Of its latest entry, exit or loss. */
uint64_t call_filter_last_time(const struct call_filter *filter);
/* The sum of the waits that have ended. */
uint64_t call_filter_waited_ns(const struct call_filter *filter);
