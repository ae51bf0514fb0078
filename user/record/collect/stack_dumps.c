#include "user/record/collect/stack_dumps.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <tracer.skel.h>

#include "user/base/clock.h"
#include "user/base/perf_access.h"
#include "user/calls/rebuild.h"
#include "user/plan/ahead.h"
#include "user/plan/describe.h"
#include "user/plan/growth.h"
#include "user/record/collect/goroutines.h"
#include "user/record/collect/idle_time.h"
#include "user/record/kernel/adoption.h"
#include "user/record/kernel/closer.h"

/* One dump can fill a quarter of the ring's headroom. */
#define STACK_DUMPS_AT_ONCE 3
#define MAX_ATTEMPTS 6
#define RETRY_NS (10 * NS_PER_MS)
#define TIMER_PERIOD_NS (200 * NS_PER_US)
#define MAX_HINT_FRAMES 16
#define HINT_DEPTH 3

static void queue_request(struct stack_dumps *dumps, struct thread *thread)
{
	thread->stack_dump.asked_at = 0;
	g_queue_push_tail(&dumps->awaiting_stack, thread);
}

/* Without BTF, a thread's stack is copied only when it hits a probe. */
static bool can_ask_any_time(const struct stack_dumps *dumps)
{
	return dumps->bpf->rodata->has_btf;
}

/* Returns true if the thread was off the CPU, so that its dump is in the ring already. */
static bool request_dump(const struct stack_dumps *dumps, int tid)
{
	int requests = bpf_map__fd(dumps->bpf->maps.stack_dump_requests);
	uint8_t value = 1;

	bpf_map_update_elem(requests, &tid, &value, BPF_ANY);
	if (can_ask_any_time(dumps))
		iterate_tasks(dumps->bpf->progs.stack_dump_sleeper, 0, tid);
	return bpf_map_lookup_elem(requests, &tid, &value) != 0;
}

void stack_dump_want(struct stack_dumps *dumps, struct thread *thread)
{
	thread->stack_dump.pending = true;
	thread->stack_dump.stack = g_byte_array_new();
	dumps->pending++;
	dumps->bpf->bss->stack_dumps_wanted = true;
	queue_request(dumps, thread);
	if (can_ask_any_time(dumps))
		return;
	request_dump(dumps, thread->tid);
	if (!dumps->is_launched)
		outcome_note(
			dumps->tasks->outcome,
			"without BTF, live stacks cannot be rebuilt on attaching; a thread appears only once it hits a probe");
}

void stack_dump_after_gap(struct stack_dumps *dumps, struct thread *thread, uint64_t gap_start)
{
	struct stack_dump_state *state = &thread->stack_dump;

	if (state->pending)
		return;
	*state = (struct stack_dump_state){ .pending = true,
					    .gap_start = gap_start,
					    .asked_at = now_ns(),
					    .timer_fd = -1,
					    .stack = g_byte_array_new() };
	dumps->pending++;
	dumps->bpf->bss->stack_dumps_wanted = true;
	request_dump(dumps, thread->tid);
}

bool stack_dumps_are_due(const struct stack_dumps *dumps)
{
	return dumps->pending && can_ask_any_time(dumps);
}

void stack_dump_cancel(struct stack_dumps *dumps, struct thread *thread)
{
	struct stack_dump_state *state = &thread->stack_dump;

	if (!state->pending)
		return;
	if (state->timer_fd >= 0)
		close_later(state->timer_fd);
	g_byte_array_unref(state->stack);
	*state = (struct stack_dump_state){ .timer_fd = -1 };
	g_queue_remove(&dumps->awaiting_stack, thread);
	bpf_map_delete_elem(bpf_map__fd(dumps->bpf->maps.stack_dump_requests), &thread->tid);
	dumps->bpf->bss->stack_dumps_wanted = --dumps->pending > 0;
}

/* A thread that is on a CPU has to be interrupted for its stack. */
static void start_timer(struct stack_dumps *dumps, struct thread *thread)
{
	struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(timer),
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = TIMER_PERIOD_NS };
	int fd = syscall(SYS_perf_event_open, &timer, thread->tid, -1, -1, PERF_FLAG_FD_CLOEXEC);

	thread->stack_dump.timer_fd = fd;
	if (fd >= 0)
		ioctl(fd, PERF_EVENT_IOC_SET_BPF,
		      bpf_program__fd(dumps->bpf->progs.stack_dump_runner));
	if (fd >= 0 || errno == ESRCH)
		return;
	AUTO(error) struct error *err = perf_open_error(errno);

	outcome_note(dumps->tasks->outcome,
		     "a running thread appears only once it sleeps or hits a probe: %s",
		     error_text(err));
}

bool stack_dumps_ask(struct stack_dumps *dumps)
{
	struct thread *thread;

	for (int i = 0;
	     i < STACK_DUMPS_AT_ONCE && (thread = g_queue_pop_head(&dumps->awaiting_stack)); i++) {
		struct stack_dump_state *state = &thread->stack_dump;

		state->asked_at = now_ns();
		if (!request_dump(dumps, thread->tid) && state->timer_fd < 0 &&
		    can_ask_any_time(dumps))
			start_timer(dumps, thread);
	}
	return dumps->awaiting_stack.length;
}

void stack_dumps_retry(struct stack_dumps *dumps)
{
	if (!dumps->pending)
		return;
	VALUES_FOREACH (struct thread, thread, dumps->tasks->threads) {
		if (thread->stack_dump.asked_at &&
		    now_ns() - thread->stack_dump.asked_at > RETRY_NS)
			queue_request(dumps, thread);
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

/* The hint for a recording without calls: where the thread is, and a filter that starts there. */
static char *describe_stack(struct process *process, GArray *native)
{
	g_autoptr(GString) path = g_string_new(NULL);
	const struct function *innermost = NULL, *its_caller = NULL;
	unsigned listed = 0;

	for (unsigned i = native->len; i > 0 && listed < MAX_HINT_FRAMES; i--) {
		const struct function *function =
			native_frame_function(process->tasks->plan, process->code,
					      &g_array_index(native, struct native_frame, i - 1));

		if (!listed && (function->is_libcall || i == native->len))
			continue;
		g_autofree char *name = function_display_name(function);

		g_string_append_printf(path, "%s%s", listed++ ? " > " : "", name);
		if (skip_reason_of(function))
			break;
		its_caller = innermost;
		innermost = function;
	}
	if (!innermost)
		return NULL;
	const struct function *start = its_caller ? its_caller : innermost;
	unsigned depth = process->tasks->plan->options.filter->depth;

	/* The user's filters are already those that would be suggested. */
	if ((actions_of(start) & ACTION_FILTER) && (!depth || depth >= HINT_DEPTH))
		return g_strdup_printf(
			"no new call was made within the filters; the process was in %s; if its children do the work, give -p their ids (pgrep -P %d)",
			path->str, process->pid);
	g_autofree char *root = function_display_name(start);
	g_autofree char *quoted = g_shell_quote(root);

	return g_strdup_printf(
		"no new call was made within the filters; the process was in %s, so try: bputrace -p %d -F %s -D %d",
		path->str, process->pid, quoted, HINT_DEPTH);
}

static void inherit(struct thread *thread, const struct ring_stack_dump *dump, GArray *frames,
		    unsigned probes_before)
{
	const struct ring_head *head = &dump->head;

	ARRAY_FOREACH (struct frame, frame, frames) {
		/* The call may have returned while the probe for its exit was being placed. */
		if (frame->exit && frame->exit->id >= probes_before)
			frame->marks |= MARK_CHILDREN_UNSEEN | MARK_END_UNSEEN;
	}
	goroutines_inherit(thread, dump, frames);
	ARRAY_FOREACH (const struct frame, frame, frames)
		shadow_stack_inherit(thread->stack, head->time, frame);
	if (head->flags & RING_OFF_CPU)
		thread_switch_out(thread, head);
}

static void rejoin(struct stack_dumps *dumps, struct thread *thread, const struct ring_head *head,
		   GArray *frames)
{
	uint64_t gap_start = thread->stack_dump.gap_start;

	process_place(thread->process, G_MAXUINT);
	stack_dump_cancel(dumps, thread);
	thread_switch_in(thread, head);
	shadow_stack_rejoin(thread->stack, head->time, frames, gap_start);
	if (head->flags & RING_OFF_CPU)
		thread_switch_out(thread, head);
}

void stack_dump_finish(struct stack_dumps *dumps, struct thread *thread,
		       const struct ring_stack_dump *stack_dump)
{
	struct process *process = thread->process;
	struct plan *plan = dumps->tasks->plan;
	struct outcome *outcome = dumps->tasks->outcome;
	struct stack_dump_state *state = &thread->stack_dump;
	unsigned probes_before = plan->probes->len;

	/* A second answer to an earlier request shows the stack from before the plan last grew. */
	if (!state->pending || (!state->asked_at && can_ask_any_time(dumps)))
		return;
	/* Without probes, the dump serves only to show the sampler where the thread sleeps. */
	if (plan->is_empty)
		return stack_dump_cancel(dumps, thread);
	struct stack_copy copy = { stack_dump->registers, state->stack_address, state->stack,
				   .memory_fd = process->memory_fd };
	struct unwound_stack native =
		unwinder_walk(dumps->unwinder, process_code_mappings(process->code), &copy);
	g_autoptr(GArray) frames =
		rebuild_frames(plan, process->code, native.frames, thread->tid == process->pid);

	if (state->gap_start)
		return rejoin(dumps, thread, &stack_dump->head, frames);
	/* With -F the plan grew ahead at the attach, but these roots come from the stack. */
	if (plan->roots_are_live_calls && !state->attempts && thread->tid == process->pid)
		plan_grow_ahead(plan, process->code, GROW_AHEAD_BUDGET);
	ARRAY_FOREACH (const struct frame, frame, frames) {
		if (frame->callee.actual && frame->callee.actual->plan->is_deferred)
			plan_expand(plan, frame->callee.actual, DEPTH_UNLIMITED);
	}
	bool grew = process_place(process, G_MAXUINT);

	g_byte_array_set_size(state->stack, 0);
	if ((grew || !native.is_whole) && can_ask_any_time(dumps) &&
	    ++state->attempts < MAX_ATTEMPTS) {
		queue_request(dumps, thread);
		return;
	}
	if (!native.is_whole && native.frames->len > 1 && thread->tid == process->pid)
		outcome_note(
			outcome,
			"the stack of process %d could not be unwound to its start, so its outer calls are missing",
			process->pid);
	if (!outcome->stack_hint && thread->tid == process->pid && !dumps->is_launched)
		outcome->stack_hint = describe_stack(process, native.frames);
	stack_dump_cancel(dumps, thread);
	inherit(thread, stack_dump, frames, probes_before);
}
