#include "user/trace/read/schedule.h"

void schedule_init(struct schedule *schedule, const struct catalog *catalog,
		   const GPtrArray *threads, uint64_t min_sleep_ns)
{
	*schedule = (struct schedule){ .catalog = catalog,
				       .threads = threads,
				       .min_sleep_ns = min_sleep_ns };
	schedule->perf = perf_stream_new(catalog->files);
	schedule->perf_ahead = min_sleep_ns ? perf_stream_new(catalog->files) : NULL;
}

void schedule_clear(struct schedule *schedule)
{
	perf_stream_free(schedule->perf);
	perf_stream_free(schedule->perf_ahead);
	g_free(schedule->waits.items);
	event_details_unref(schedule->details);
}

void schedule_update(struct schedule *schedule)
{
	perf_stream_update(schedule->perf);
	if (schedule->perf_ahead)
		perf_stream_update(schedule->perf_ahead);
}

struct thread *schedule_find_thread(const struct schedule *schedule, int tid)
{
	const struct task *task = catalog_task(schedule->catalog, tid);

	return task ? schedule->threads->pdata[task->public.index] : NULL;
}

/* The time at which the thread's wait begins or ends, whichever is next. */
static uint64_t wait_edge(const struct thread *thread)
{
	return thread->stack.is_waiting ? thread->waits.wait.end : thread->waits.wait.start;
}

/* Steps before this time precede the edge. A step at the time of an edge lies outside the wait. */
static uint64_t before_wait_edge(const struct thread *thread)
{
	return wait_edge(thread) + !thread->stack.is_waiting;
}

static void queue_wait_edge(struct schedule *schedule, const struct thread *thread)
{
	if (thread->waits.wait.start != NO_WAIT)
		time_heap_push(&schedule->waits, before_wait_edge(thread),
			       thread->stack.task->public.index);
}

/* Whether the sleep that began at `since` ends, or a wait begins, within -t of `time`. */
static bool sleep_is_too_short(struct schedule *schedule, const struct thread *thread,
			       uint64_t since, uint64_t time)
{
	if (!schedule->perf_ahead)
		return false;
	if (thread->waits.wait.start < time + schedule->min_sleep_ns)
		return true;
	for (const struct perf_record *record; (record = perf_stream_peek(schedule->perf_ahead)) &&
					       record->time < time + schedule->min_sleep_ns;
	     perf_stream_advance(schedule->perf_ahead)) {
		struct thread *seen = schedule_find_thread(schedule, record->tid);

		if (seen && record->type == PERF_TYPE_SWITCH)
			seen->asleep_since = perf_is_switch_in(record) ? UINT64_MAX : record->time;
	}
	return thread->asleep_since != since;
}

/* Returns new details with the wake-up for the switch-in at `time`, or NULL. */
static struct event_details *find_wakeup(struct side_file *file, uint64_t time)
{
	struct cursor *cursor = &file->cursor;
	uint64_t key;

	while ((key = side_file_peek(file)) < time)
		cursor->next += sizeof(struct wakeup_record);
	if (key != time)
		return NULL;
	struct event_details *details = event_details_new(NULL);

#define VALUE(member) TRACE_FIELD(cursor->files, cursor->next, struct wakeup_record, member)
	details->wakeup = (struct wakeup){ .time = MIN(VALUE(time), time),
					   .waker = VALUE(waker),
					   .tid = VALUE(tid),
					   .pid = VALUE(pid) };
#undef VALUE
	memcpy(details->wakeup.name, cursor->next + offsetof(struct wakeup_record, name),
	       sizeof(details->wakeup.name) - 1);
	return details;
}

static struct step perf_step(struct schedule *schedule, struct thread *thread,
			     const struct perf_record *record)
{
	struct step step = { .kind = STEP_INSTANT,
			     .time = record->time,
			     .asked_for = record->flags & PERF_FLAG_ASKED_FOR };
	struct trace_task *task = &thread->stack.task->public;

	if (perf_is_switch_in(record)) {
		step.kind = STEP_SWITCH_IN;
		step.details = find_wakeup(&thread->wakeups, record->time);
	} else if (record->type == PERF_TYPE_SWITCH) {
		step.kind = STEP_SWITCH_OUT;
		step.address = record->flags & PERF_FLAG_PREEMPTED ? EVENT_ID_PREEMPTED
								   : EVENT_ID_SWITCH_OUT;
		step.too_short = sleep_is_too_short(schedule, thread, record->time, record->time);
	} else if (record->type == PERF_TYPE_NAME) {
		task->name = function_table_keep(schedule->catalog->functions, record->name);
		step.details = event_details_new(
			g_strdup_printf("linux:task-name (comm=\"%s\")", task->name));
	} else {
		thread->stack.has_exited = record->type == PERF_TYPE_EXIT;
		step.details = event_details_new(
			g_strdup(thread->stack.has_exited ? "linux:task-exit" : "linux:task-new"));
	}
	return step;
}

/*
 * A forked child's inherited calls begin as it does, so its start is no event within them. The name
 * that it starts with is no change of name.
 */
static bool is_silent_at_birth(struct thread *thread, const struct perf_record *record)
{
	if (record->type == PERF_TYPE_FORK) {
		thread->born_at = record->time;
		return !(record->flags & PERF_FLAG_ASKED_FOR) &&
		       !thread->stack.rules->events_outside_calls;
	}
	return record->type == PERF_TYPE_NAME && record->time == thread->born_at;
}

static bool take_perf_record(struct schedule *schedule, const struct perf_record *record,
			     struct event *event)
{
	struct thread *thread = schedule_find_thread(schedule, record->tid);

	if (!thread || !thread->is_selected) {
		perf_stream_advance(schedule->perf);
		return false;
	}
	/* A switch-out during a wait for the tracer is not the program's own sleep. */
	if (thread->stack.is_waiting && record->type == PERF_TYPE_SWITCH) {
		thread->out_in_wait = perf_is_switch_in(record) ? 0 : record->time;
		if (thread->out_in_wait) {
			perf_stream_advance(schedule->perf);
			return false;
		}
	}
	struct step step = perf_step(schedule, thread, record);

	event_details_unref(schedule->details);
	schedule->details = step.details;
	bool is_silent = is_silent_at_birth(thread, record);

	if (task_stack_prepare(&thread->stack, &step, event))
		return true;
	perf_stream_advance(schedule->perf);
	return task_stack_apply(&thread->stack, &step, event) && !is_silent;
}

static struct thread *next_waiter(const struct schedule *schedule)
{
	return schedule->waits.count ? schedule->threads->pdata[schedule->waits.items[0].source]
				     : NULL;
}

static bool take_wait_edge(struct schedule *schedule, struct event *event)
{
	struct thread *thread = next_waiter(schedule);
	struct task_stack *stack = &thread->stack;
	bool ends = stack->is_waiting;
	struct step step = { .kind = ends ? STEP_WAIT_END : STEP_WAIT_BEGIN,
			     .time = wait_edge(thread) };
	uint64_t out_since = thread->out_in_wait;

	if (task_stack_prepare(stack, &step, event))
		return true;
	task_stack_apply(stack, &step, event);
	time_heap_pop(&schedule->waits);
	if (ends)
		wait_file_advance(&thread->waits);
	queue_wait_edge(schedule, thread);
	thread->out_in_wait = 0;
	if (!out_since || stack->switched_out)
		return false;
	/* The wait is over but the thread has no CPU yet, which counts as a pre-emption. */
	step.kind = STEP_SWITCH_OUT;
	step.address = EVENT_ID_PREEMPTED;
	step.too_short = sleep_is_too_short(schedule, thread, out_since, step.time);
	return task_stack_apply(stack, &step, event);
}

void schedule_update_thread(struct schedule *schedule, struct thread *thread)
{
	if (thread->waits.wait.start == NO_WAIT) {
		wait_file_update(&thread->waits);
		queue_wait_edge(schedule, thread);
	}
}

struct schedule_item schedule_peek(const struct schedule *schedule)
{
	const struct perf_record *record = perf_stream_peek(schedule->perf);
	const struct thread *waiter = next_waiter(schedule);
	/* At equal times a thread is switched in before its steps, and switched out after them. */
	uint64_t before_record = record ? record->time + !perf_is_switch_in(record) : UINT64_MAX;
	uint64_t record_time = record ? record->time : UINT64_MAX;

	if (!waiter)
		return (struct schedule_item){ record_time, before_record, record };
	uint64_t before_edge = before_wait_edge(waiter);
	/* The switches at both ends of a wait count as inside it. */
	bool edge_is_first = before_edge + waiter->stack.is_waiting <= before_record;

	return (struct schedule_item){ MIN(record_time, wait_edge(waiter)),
				       MIN(before_record, before_edge),
				       edge_is_first ? NULL : record };
}

bool schedule_take(struct schedule *schedule, const struct perf_record *record, struct event *event)
{
	return record ? take_perf_record(schedule, record, event) : take_wait_edge(schedule, event);
}
