#include "user/record/collect/stack_dumps.h"

#include <errno.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/base/perf_access.h"
#include "user/base/units.h"
#include "user/filter/scope.h"
#include "user/plan/ahead.h"
#include "user/plan/describe.h"
#include "user/record/collect/process.h"
#include "user/record/collect/thread.h"
#include "user/record/uprobe/closer.h"
#include "user/unwind/unwind.h"

/* Each may take a quarter of the ring's headroom. */
#define STACK_DUMPS_AT_ONCE 3
#define MAX_ATTEMPTS 6
#define RETRY_NS (10 * NS_PER_MS)
#define MAX_HINT_FRAMES 16
#define HINT_DEPTH 3

static void queue_request(struct thread *thread)
{
	thread->stack_dump.asked_at = 0;
	g_queue_push_tail(&thread->process->recording->awaiting_stack, thread);
}

/* Otherwise a thread's stack is copied only when it hits a probe. */
static bool can_ask_any_time(const struct recording *recording)
{
	return tracer_features(recording->tracer)->btf;
}

void stack_dump_want(struct thread *thread)
{
	struct recording *recording = thread->process->recording;

	thread->stack_dump.pending = true;
	thread->stack_dump.stack = g_byte_array_new();
	recording->stack_dumps_pending++;
	tracer_expect_stack_dumps(recording->tracer, true);
	queue_request(thread);
	if (can_ask_any_time(recording))
		return;
	tracer_request_stack_dump(recording->tracer, thread->tid);
	if (!recording->launch)
		outcome_note(
			recording->outcome,
			"without BTF, live stacks cannot be rebuilt on attaching; a thread appears only once it hits a probe");
}

bool stack_dumps_are_due(const struct recording *recording)
{
	return recording->stack_dumps_pending && can_ask_any_time(recording);
}

void stack_dump_cancel(struct thread *thread)
{
	struct recording *recording = thread->process->recording;
	struct stack_dump_state *state = &thread->stack_dump;

	if (!state->pending)
		return;
	if (state->timer_fd >= 0)
		close_later(state->timer_fd);
	g_byte_array_unref(state->stack);
	*state = (struct stack_dump_state){ .timer_fd = -1 };
	g_queue_remove(&recording->awaiting_stack, thread);
	tracer_cancel_stack_dump(recording->tracer, thread->tid);
	tracer_expect_stack_dumps(recording->tracer, --recording->stack_dumps_pending);
}

/* A thread that is on a CPU has to be interrupted for its stack. */
static void start_timer(struct thread *thread)
{
	struct recording *recording = thread->process->recording;

	thread->stack_dump.timer_fd = tracer_stack_dump_timer(recording->tracer, thread->tid);
	if (thread->stack_dump.timer_fd >= 0 || errno == ESRCH)
		return;
	AUTO(error) struct error *err = perf_open_error(errno);

	outcome_note(recording->outcome,
		     "a running thread appears only once it sleeps or hits a probe: %s",
		     error_text(err));
}

bool stack_dumps_ask(struct recording *recording)
{
	struct thread *thread;

	for (int i = 0;
	     i < STACK_DUMPS_AT_ONCE && (thread = g_queue_pop_head(&recording->awaiting_stack));
	     i++) {
		struct stack_dump_state *state = &thread->stack_dump;

		state->asked_at = now_ns();
		if (!tracer_request_stack_dump(recording->tracer, thread->tid) &&
		    state->timer_fd < 0 && can_ask_any_time(recording))
			start_timer(thread);
	}
	return recording->awaiting_stack.length;
}

void stack_dumps_retry(struct recording *recording)
{
	if (!recording->stack_dumps_pending)
		return;
	VALUES_FOREACH (struct thread, thread, recording->threads) {
		if (thread->stack_dump.asked_at &&
		    now_ns() - thread->stack_dump.asked_at > RETRY_NS)
			queue_request(thread);
	}
}

void stack_dump_add_page(struct thread *thread, const struct ring_stack_page *page)
{
	struct stack_dump_state *state = &thread->stack_dump;

	if (!state->pending)
		return;
	/* Pages that do not continue the last ones are from a new attempt. */
	if (page->address != state->stack_address + state->stack->len) {
		state->stack_address = page->address;
		g_byte_array_set_size(state->stack, 0);
	}
	g_byte_array_append(state->stack, page->bytes, sizeof(page->bytes));
}

/* For when nothing happens within -D: where the thread is, and a filter that starts near there. */
static char *describe_stack(struct process *process, GArray *native)
{
	g_autoptr(GString) path = g_string_new(NULL);
	const struct function *innermost = NULL, *its_caller = NULL;
	unsigned listed = 0;

	for (unsigned i = native->len; i > 0 && listed < MAX_HINT_FRAMES; i--) {
		const struct function *function =
			native_frame_function(process->recording->plan, process->map,
					      &g_array_index(native, struct native_frame, i - 1));

		if (!listed && (function->is_libcall || i == native->len))
			continue;
		g_autofree char *name = function_display_name(function);

		g_string_append_printf(path, "%s%s", listed++ ? " > " : "", name);
		if (function->skip_reason)
			break;
		its_caller = innermost;
		innermost = function;
	}
	if (!innermost)
		return NULL;
	const struct function *start = its_caller ? its_caller : innermost;
	unsigned depth = process->recording->filter->depth;

	/* The filters reach that far already. */
	if ((start->rule.actions & ACTION_FILTER) && (!depth || depth >= HINT_DEPTH))
		return g_strdup_printf(
			"no new call was made within the filters; the process was in %s; if its children do the work, give -p their ids (pgrep -P %d)",
			path->str, process->pid);
	g_autofree char *root = function_display_name(start);
	g_autofree char *quoted = g_shell_quote(root);

	return g_strdup_printf(
		"no new call was made within the filters; the process was in %s, so try: bputrace -p %d -F %s -D %d",
		path->str, process->pid, quoted, HINT_DEPTH);
}

static void inherit(struct thread *thread, const struct ring_head *head, GArray *frames,
		    unsigned probes_before)
{
	ARRAY_FOREACH (struct frame, frame, frames) {
		/* The thread may have left it while that probe was being placed. */
		if (frame->exit && frame->exit->id >= probes_before)
			frame->marks |= MARK_CHILDREN_UNSEEN | MARK_END_UNSEEN;
		shadow_stack_inherit(thread->stack, head->time, frame);
	}
	if (head->flags & RING_OFF_CPU)
		thread_switch_out(thread, head);
}

void stack_dump_finish(struct thread *thread, const struct ring_stack_dump *stack_dump)
{
	struct process *process = thread->process;
	struct recording *recording = process->recording;
	struct stack_dump_state *state = &thread->stack_dump;
	g_autoptr(GArray) native = ARRAY_NEW(struct native_frame);
	unsigned probes_before = recording->plan->probes->len;

	/* One from before the last growth, asked for twice. */
	if (!state->pending || (!state->asked_at && can_ask_any_time(recording)))
		return;
	/* It was taken only to show the sampler where the thread sleeps. */
	if (recording->plan->is_empty)
		return stack_dump_cancel(thread);
	if (!process->unwinder)
		process->unwinder = unwinder_new(process->map);
	struct stack_copy copy = { stack_dump->registers, state->stack_address, state->stack,
				   process->memory_fd };
	bool whole = process->unwinder && unwinder_walk(process->unwinder, &copy, native);
	g_autoptr(GArray) frames =
		rebuild_frames(recording->plan, process->map, native, thread->tid == process->pid);

	/* With -F, that was done for the roots before any stack was known. */
	if (recording->plan->roots_are_live_calls && !state->attempts &&
	    thread->tid == process->pid)
		plan_grow_ahead(recording->plan, process->map, GROW_AHEAD_BUDGET);
	ARRAY_FOREACH (const struct frame, frame, frames) {
		if (frame->callee.actual && frame->callee.actual->is_deferred)
			plan_expand(recording->plan, frame->callee.actual, DEPTH_UNLIMITED);
	}
	bool grew = process_catch_up(process, G_MAXUINT);

	g_byte_array_set_size(state->stack, 0);
	if ((grew || !whole) && can_ask_any_time(recording) && ++state->attempts < MAX_ATTEMPTS) {
		queue_request(thread);
		return;
	}
	if (!whole && native->len > 1 && thread->tid == process->pid)
		outcome_note(
			recording->outcome,
			"the stack of process %d could not be unwound to its start, so its outer calls are missing",
			process->pid);
	if (!recording->outcome->stack_hint && thread->tid == process->pid && !recording->launch)
		recording->outcome->stack_hint = describe_stack(process, native);
	stack_dump_cancel(thread);
	inherit(thread, &stack_dump->head, frames, probes_before);
}
