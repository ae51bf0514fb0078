#include "user/trace/read/timeline.h"

#include "user/base/text.h"
#include "user/trace/parse/extern_file.h"
#include "user/trace/read/plain_step.h"
#include "user/trace/read/schedule.h"

/* The tasks share a budget for buffers, so that many threads take no more memory than a few. */
#define ALL_TASKS_BYTES (16 << 20)
#define MIN_TASK_BYTES (2 << 10)
#define MAX_TASK_BYTES (128 << 10)
#define MAX_PICKS 128

/* A step whose place in the merged order is decided. */
struct pick {
	struct task_stack *stack;
	const struct step *step;
};

enum phase {
	PHASE_READING,
	PHASE_UNWINDING,
	PHASE_DONE,
};

struct timeline {
	struct timeline_options options;
	struct trace_files *files;
	GPtrArray *threads; /* by task index */
	struct time_heap heap;
	struct schedule schedule;
	struct extern_file messages;
	bool has_met_message; /* within the recording */
	/* Ordering a run of steps before taking any is faster than alternating between the two. */
	struct pick picks[MAX_PICKS];
	const struct pick *next_pick;
	const struct pick *last_pick;
	struct thread *drained; /* its last decoded step is among the picks */
	uint64_t start_time;
	uint64_t stop_time;
	uint64_t end_time; /* of the last event of any thread */
	bool is_cut_by_range;
	bool range_is_ahead; /* -r has a start that has not been reached */
	unsigned opened_threads;
	unsigned unwound_threads;
	enum phase phase;
	struct stream_gaps gaps;
	struct event_details *details; /* of the latest step that had any */
	struct event_details *late_begin;
	struct event end; /* that follows it; no details unless it is still to come */
};

static bool is_selected(const struct timeline *timeline, int tid)
{
	return !timeline->options.tids || g_hash_table_contains(timeline->options.tids, KEY(tid));
}

static void thread_free(void *pointer)
{
	struct thread *thread = pointer;

	step_queue_clear(&thread->queue);
	task_stack_clear(&thread->stack);
	cursor_clear(&thread->wakeups.cursor);
	cursor_clear(&thread->waits.file.cursor);
	g_clear_pointer(&thread->left_open, g_array_unref);
	g_free(thread);
}

static void add_threads(struct timeline *timeline)
{
	struct timeline_options *options = &timeline->options;
	const GPtrArray *tasks = options->catalog->tasks;
	unsigned known = timeline->threads->len;

	for (unsigned i = known; i < tasks->len; i++) {
		struct thread *thread = g_new0(struct thread, 1);
		struct task *task = tasks->pdata[i];

		step_queue_init(
			&thread->queue, options->catalog, task, &options->lookahead,
			CLAMP(ALL_TASKS_BYTES / tasks->len, MIN_TASK_BYTES, MAX_TASK_BYTES));
		thread->stack = (struct task_stack){ .task = task, .rules = &options->rules };
		side_file_init(&thread->wakeups, timeline->files, task->public.tid, "wakeups",
			       WAKEUPS_MAGIC, sizeof(struct wakeup_record));
		wait_file_init(&thread->waits, timeline->files, task->public.tid);
		thread->is_selected = is_selected(timeline, task->public.tid);
		thread->asleep_since = UINT64_MAX;
		g_ptr_array_add(timeline->threads, thread);
	}
	for (unsigned i = known; i < tasks->len; i++) {
		struct task_stack *stack = &((struct thread *)timeline->threads->pdata[i])->stack;
		struct thread *process =
			schedule_find_thread(&timeline->schedule, stack->task->public.pid);
		struct thread *parent =
			schedule_find_thread(&timeline->schedule, stack->task->public.parent_pid);

		stack->process = process ? &process->stack : NULL;
		stack->parent = parent ? &parent->stack : NULL;
	}
}

/* Reads the file itself, since the queue may have dropped the first call. */
static uint64_t first_record_time(const struct thread *thread)
{
	const struct cursor *own = &thread->queue.file.cursor;
	struct cursor cursor;
	struct record record = { 0 };

	cursor_init(&cursor, own->files, g_strdup(own->name), sizeof(struct call_record));
	if (cursor_need(&cursor, sizeof(struct call_record)))
		record_decode(&cursor, &record);
	cursor_clear(&cursor);
	return record.time && record.time <= INT64_MAX ? record.time : UINT64_MAX;
}

static void find_start(struct timeline *timeline)
{
	struct timeline_options *options = &timeline->options;
	uint64_t first = UINT64_MAX;

	POINTERS_FOREACH (const struct thread, thread, timeline->threads) {
		uint64_t time = first_record_time(thread);

		first = MIN(first, time);
	}
	if (first == UINT64_MAX || first > options->complete_until)
		return;
	timeline->start_time = first;
	timeline->stop_time = time_bound_resolve(options->range.stop, first);
	options->rules.start_time = time_bound_resolve(options->range.start, first);
	timeline->range_is_ahead = options->rules.start_time > first;
}

static void queue_thread(struct timeline *timeline, struct thread *thread)
{
	const struct step *step = step_queue_peek(&thread->queue);

	thread->is_queued = step;
	if (step)
		time_heap_push(&timeline->heap, step->time, thread->stack.task->public.index);
}

static void load_new_data(struct timeline *timeline)
{
	add_threads(timeline);
	if (!timeline->start_time)
		find_start(timeline);
	POINTERS_FOREACH (struct thread, thread, timeline->threads) {
		struct task *task = thread->stack.task;
		uint64_t limit = timeline->options.complete_until;

		thread->stack.has_exited &= !task->announced;
		task->announced = false;
		thread->wakeups.has_ended = false;
		/* Following a long recording must not poll the files of all its exited threads. */
		if (!thread->is_selected ||
		    (thread->stack.has_exited && !thread->is_queued && limit != UINT64_MAX))
			continue;
		step_queue_set_limit(&thread->queue, limit);
		if (!thread->is_queued)
			queue_thread(timeline, thread);
		schedule_update_thread(&timeline->schedule, thread);
	}
}

struct timeline *timeline_new(const struct timeline_options *options)
{
	struct timeline *timeline = g_new0(struct timeline, 1);

	timeline->options = *options;
	timeline->options.rules.hiding = g_ptr_array_new();
	timeline->files = options->catalog->files;
	timeline->threads = g_ptr_array_new_with_free_func(thread_free);
	timeline->stop_time = UINT64_MAX;
	schedule_init(&timeline->schedule, options->catalog, timeline->threads,
		      options->min_sleep_ns);
	extern_file_init(&timeline->messages, timeline->files);
	load_new_data(timeline);
	return timeline;
}

static void drop_picks(struct timeline *timeline)
{
	for (; timeline->next_pick != timeline->last_pick; timeline->next_pick++)
		event_details_unref(timeline->next_pick->step->details);
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	drop_picks(timeline);
	g_ptr_array_unref(timeline->threads);
	g_free(timeline->heap.items);
	g_ptr_array_unref(timeline->options.rules.hiding);
	schedule_clear(&timeline->schedule);
	extern_file_clear(&timeline->messages);
	spans_clear(&timeline->options.rules.spans);
	event_details_unref(timeline->details);
	event_details_unref(timeline->late_begin);
	g_free(timeline);
}

static void wait_for_more(struct timeline *timeline)
{
	struct timeline_options *options = &timeline->options;

	options->complete_until = options->follower->wait(options->follower->context);
	timeline->files->growing = options->complete_until != UINT64_MAX;
	catalog_update(options->catalog);
	if (timeline->files->error)
		return;
	load_new_data(timeline);
	schedule_update(&timeline->schedule);
}

static struct thread *take_earliest(struct timeline *timeline)
{
	struct thread *thread = timeline->threads->pdata[timeline->heap.items[0].source];

	time_heap_pop(&timeline->heap);
	return thread;
}

/* Puts a thread back into the heap, unless it has no more decoded steps after `next`. */
static void requeue(struct timeline *timeline, struct thread *thread, const struct step *next)
{
	thread->queue.next = next - thread->queue.steps;
	if (thread->queue.next == thread->queue.ready)
		timeline->drained = thread;
	else
		time_heap_push(&timeline->heap, next->time, thread->stack.task->public.index);
}

/*
 * Merges the steps of the two earliest threads until a third is due, or `until`. Which of the two
 * comes next is unpredictable, so that choice is made without a branch.
 */
static void plan_picks(struct timeline *timeline, uint64_t until)
{
	static const struct step never = { .time = UINT64_MAX };
	struct thread *first = take_earliest(timeline);
	struct thread *second = timeline->heap.count ? take_earliest(timeline) : NULL;
	struct task_stack *stacks[] = { &first->stack, second ? &second->stack : NULL };
	const struct step *a = first->queue.steps + first->queue.next;
	const struct step *a_end = first->queue.steps + first->queue.ready;
	const struct step *b = second ? second->queue.steps + second->queue.next : &never;
	const struct step *b_end = second ? second->queue.steps + second->queue.ready : NULL;
	bool second_wins_ties =
		second && stacks[1]->task->public.index < stacks[0]->task->public.index;
	struct pick *pick = timeline->picks;

	if (timeline->heap.count)
		until = MIN(until, timeline->heap.items[0].time);
	do {
		bool takes_b = b->time < a->time + second_wins_ties;
		const struct step *steps[] = { a, b };

		*pick++ = (struct pick){ stacks[takes_b], steps[takes_b] };
		a += !takes_b;
		b += takes_b;
	} while (a != a_end && b != b_end && pick != timeline->picks + MAX_PICKS &&
		 MIN(a->time, b->time) < until);
	timeline->next_pick = timeline->picks;
	timeline->last_pick = pick;
	requeue(timeline, first, a);
	if (second)
		requeue(timeline, second, b);
}

static void refill_drained(struct timeline *timeline)
{
	struct thread *thread = TAKE(timeline->drained);

	/* What was decoded before an error has been shown by now. */
	if (timeline->files->error)
		timeline->phase = PHASE_DONE;
	else
		queue_thread(timeline, thread);
}

static inline bool take_pick(struct timeline *timeline, struct event *event)
{
	struct pick pick = *timeline->next_pick;

	if (G_UNLIKELY(task_stack_needs_preparing(pick.stack)) &&
	    task_stack_prepare(pick.stack, pick.step, event))
		return true;
	timeline->next_pick++;
	if (G_UNLIKELY(pick.step->details)) {
		event_details_unref(timeline->details);
		timeline->details = pick.step->details;
	}
	if (G_UNLIKELY(timeline->options.rules.finished))
		drop_picks(timeline);
	return task_stack_apply(pick.stack, pick.step, event);
}

/* The likely cause is a log with the time of day. */
static void warn_if_no_message_fits(const struct timeline *timeline)
{
	const struct timeline_options *options = &timeline->options;

	if (timeline->messages.messages->len && !timeline->has_met_message &&
	    !options->rules.finished && !options->lookahead.needed && !options->tids)
		trace_warn(
			"no time in %s/" EXTERN_FILE
			" lies within the recording; use the monotonic clock, as replay -f time shows it",
			timeline->files->path);
}

static void begin_unwinding(struct timeline *timeline, bool is_cut_by_range)
{
	timeline->phase = timeline->files->error ? PHASE_DONE : PHASE_UNWINDING;
	timeline->is_cut_by_range = is_cut_by_range;
	if (!is_cut_by_range)
		warn_if_no_message_fits(timeline);
	POINTERS_FOREACH (struct thread, thread, timeline->threads) {
		thread->left_open = task_stack_list(&thread->stack, true);
		timeline->end_time = MAX(timeline->end_time, thread->stack.last_time);
	}
}

/* Returns until when the thread is known to have stayed in its open calls, or 0 if unknown. */
static uint64_t known_until(const struct timeline *timeline, const struct thread *thread)
{
	if (thread->stack.has_exited)
		return 0;
	if (timeline->is_cut_by_range)
		return timeline->stop_time;
	return thread->stack.switched_out ? timeline->end_time : 0;
}

static bool unwind(struct timeline *timeline, struct event *event)
{
	for (; timeline->unwound_threads < timeline->threads->len; timeline->unwound_threads++) {
		struct thread *thread = timeline->threads->pdata[timeline->unwound_threads];

		if (task_stack_unwind(&thread->stack, known_until(timeline, thread), event))
			return true;
	}
	timeline->phase = PHASE_DONE;
	return false;
}

/* Calls that are open when -r starts count from then, also in a thread that sleeps through it. */
static bool open_range(struct timeline *timeline, struct event *event)
{
	for (; timeline->opened_threads < timeline->threads->len; timeline->opened_threads++) {
		struct thread *thread = timeline->threads->pdata[timeline->opened_threads];

		if (!thread->stack.has_exited && task_stack_open_window(&thread->stack, event))
			return true;
	}
	timeline->range_is_ahead = false;
	return false;
}

/* A message has no thread. It goes to the one that stepped last, or any that the filters show. */
static const struct task_stack *find_message_host(const struct timeline *timeline, uint64_t time)
{
	const struct task_stack *latest =
		timeline->last_pick ? timeline->last_pick[-1].stack : NULL;

	if (latest && task_stack_wants_message(latest, time))
		return latest;
	POINTERS_FOREACH (const struct thread, thread, timeline->threads) {
		if (thread->is_selected && !thread->stack.has_exited &&
		    task_stack_wants_message(&thread->stack, time))
			return &thread->stack;
	}
	return NULL;
}

static bool take_message(struct timeline *timeline, struct event *event)
{
	struct extern_message message = extern_file_take(&timeline->messages);

	if (message.time < timeline->start_time && !timeline->options.rules.events_outside_calls)
		return false;
	const struct task_stack *host = find_message_host(timeline, message.time);

	timeline->has_met_message = true;
	if (!host)
		return false;
	g_autofree char *text = text_printable(message.text);

	event_details_unref(timeline->details);
	timeline->details = event_details_new(g_strconcat("external-data: ", text, NULL));
	*event = (struct event){ .kind = EVENT_INSTANT,
				 .task = &host->task->public,
				 .time = message.time,
				 .depth = host->depth,
				 .details = timeline->details };
	return true;
}

/* While the trace grows, -t cannot yet judge what began just before its end. */
static uint64_t decided_until(const struct timeline_options *options)
{
	uint64_t margin = MAX(options->min_sleep_ns, options->lookahead.min_time_ns);

	if (options->complete_until == UINT64_MAX)
		return UINT64_MAX;
	return options->complete_until - MIN(options->complete_until, margin);
}

/* Handles whatever comes before the next step, or else plans more picks. */
G_GNUC_NO_INLINE static bool take_other(struct timeline *timeline, struct event *event)
{
	struct schedule_item other = schedule_peek(&timeline->schedule);
	uint64_t step_time = timeline->heap.count ? timeline->heap.items[0].time : UINT64_MAX;
	uint64_t message_time = extern_file_next_time(&timeline->messages);
	uint64_t record_time = MIN(step_time, other.time);
	/* Messages after the last record are outside any call. */
	uint64_t next_time =
		record_time != UINT64_MAX || timeline->options.rules.events_outside_calls
			? MIN(record_time, message_time)
			: UINT64_MAX;
	uint64_t decided = decided_until(&timeline->options);
	uint64_t start = timeline->options.rules.start_time;
	uint64_t last = timeline->range_is_ahead ? MIN(start - 1, timeline->stop_time)
						 : timeline->stop_time;

	if (timeline->phase == PHASE_UNWINDING)
		return unwind(timeline, event);
	if (timeline->drained)
		refill_drained(timeline);
	else if (timeline->options.rules.finished ||
		 (next_time == UINT64_MAX && (decided == UINT64_MAX || timeline->files->error)))
		begin_unwinding(timeline, false);
	else if (timeline->range_is_ahead && MIN(next_time, decided) >= start &&
		 start <= timeline->stop_time)
		return open_range(timeline, event);
	else if (MIN(next_time, decided) > timeline->stop_time)
		begin_unwinding(timeline, true);
	else if (next_time > decided && timeline->files->error)
		timeline->phase = PHASE_DONE;
	else if (next_time > decided)
		wait_for_more(timeline);
	else if (message_time < record_time)
		return take_message(timeline, event);
	else if (step_time < other.steps_before)
		plan_picks(timeline,
			   MIN(MIN(other.steps_before - 1, message_time), MIN(decided, last)) + 1);
	else
		return schedule_take(&timeline->schedule, other.record, event);
	return false;
}

static inline bool find_event(struct timeline *timeline, struct event *event)
{
	while (true) {
		if (G_LIKELY(timeline->next_pick != timeline->last_pick)) {
			if (take_pick(timeline, event))
				return true;
		} else if (timeline->phase == PHASE_DONE) {
			return false;
		} else if (take_other(timeline, event)) {
			return true;
		}
	}
}

/* Keeps the end of a span for the next call, and gives its begin in its place. */
static void put_begin_first(struct timeline *timeline, struct event *event)
{
	timeline->end = *event;
	event_details_unref(timeline->late_begin);
	event->details = timeline->late_begin = TAKE(timeline->options.rules.spans.late_begin);
	event->time = timeline->end.details->named.times.begin_time;
	event->total_ns = event->self_ns = event->waited_ns = 0;
}

G_GNUC_NO_INLINE static bool find_event_with_text(struct timeline *timeline, struct event *event)
{
	bool found = timeline->end.details;

	if (found) {
		*event = timeline->end;
		timeline->end.details = NULL;
	} else if ((found = find_event(timeline, event)) &&
		   timeline->options.rules.spans.late_begin) {
		put_begin_first(timeline, event);
	}
	if (found && event->details)
		event->text = event->details->text;
	return found;
}

/* The common case under a filter is tried first, so that it does not pay for the rare ones. */
static inline bool find_any_event(struct timeline *timeline, struct event *event)
{
	for (const struct pick *pick = timeline->next_pick;
	     pick != timeline->last_pick && !task_stack_needs_preparing(pick->stack) &&
	     !pick->step->details && !timeline->end.details;
	     pick++) {
		timeline->next_pick = pick + 1;
		if (task_stack_apply(pick->stack, pick->step, event))
			return true;
	}
	return find_event_with_text(timeline, event);
}

G_GNUC_NO_INLINE static bool find_event_and_gaps(struct timeline *timeline, struct event *event)
{
	if (!find_any_event(timeline, event))
		return false;
	event->is_cut_short = false;
	/* With ||, gcc reads two fields in one load, which stalls until both are stored. */
	if (G_UNLIKELY(event->marks | event->made_up | (event->kind == EVENT_LOST))) {
		event->is_cut_short =
			event->made_up && event->kind == EVENT_EXIT && timeline->options.cuts_calls;
		timeline->gaps.marks |= event->marks;
		timeline->gaps.has_loss |= event->kind == EVENT_LOST;
		timeline->gaps.has_cut_call |= event->is_cut_short;
	}
	return true;
}

bool timeline_next(struct timeline *timeline, struct event *event)
{
	const struct pick *pick = timeline->next_pick;
	const struct call_rules *rules = &timeline->options.rules;

	if (G_UNLIKELY(pick == timeline->last_pick || rules->has_scopes || rules->has_window ||
		       timeline->end.details || !plain_step_take(pick->stack, pick->step, event)))
		return find_event_and_gaps(timeline, event);
	timeline->next_pick = pick + 1;
	return true;
}

struct stream_gaps timeline_gaps(const struct timeline *timeline)
{
	return timeline->gaps;
}

bool timeline_begin_run(struct timeline *timeline, struct call_run *run)
{
	if (timeline->next_pick != timeline->last_pick || timeline->end.details ||
	    timeline->phase != PHASE_READING || timeline->options.follower ||
	    timeline->files->error)
		return false;
	if (timeline->drained)
		refill_drained(timeline);
	if (!timeline->heap.count)
		return false;
	struct thread *thread = timeline->threads->pdata[timeline->heap.items[0].source];

	run->next = thread->queue.steps + thread->queue.next;
	run->end = thread->queue.steps + thread->queue.ready;
	run->until = MIN(schedule_peek(&timeline->schedule).steps_before,
			 extern_file_next_time(&timeline->messages));
	return task_stack_begin_run(&thread->stack, run);
}

bool timeline_end_run(struct timeline *timeline, const struct call_run *run)
{
	struct thread *thread = timeline->threads->pdata[run->task->index];

	if (run->next == thread->queue.steps + thread->queue.next)
		return false;
	task_stack_end_run(&thread->stack, run);
	time_heap_pop(&timeline->heap);
	requeue(timeline, thread, run->next);
	return true;
}

bool timeline_selects(const struct timeline *timeline, int tid, uint64_t time)
{
	return is_selected(timeline, tid) && time >= timeline->options.rules.start_time &&
	       time <= timeline->stop_time;
}

bool timeline_is_at_end(const struct timeline *timeline)
{
	return timeline->phase != PHASE_READING;
}

uint64_t timeline_start_time(const struct timeline *timeline)
{
	return timeline->start_time;
}

GArray *timeline_open_calls(const struct timeline *timeline, const struct trace_task *task)
{
	const struct thread *thread = timeline->threads->pdata[task->index];

	return thread->left_open ? g_array_ref(thread->left_open)
				 : task_stack_list(&thread->stack, false);
}
