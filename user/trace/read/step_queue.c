#include "user/trace/read/step_queue.h"

#include "user/base/inline.h"

_Static_assert((int)STEP_ENTRY == CALL_RECORD_ENTRY && (int)STEP_EXIT == CALL_RECORD_EXIT,
	       "a plain record's type is its step's kind");

#define DEPTH_PERIOD (CALL_RECORD_DEPTH_MASK + 1)
#define MAX_BATCH 512
#define SMALLEST_ARRAY 8
/* Events are pending along with the call that they are in. Past this many, the call is kept. */
#define MAX_PENDING_EVENTS 4096

struct unfinished_call {
	uint64_t address;
	struct resolved_function *function;
	uint64_t own_time; /* of its entry, on the thread's own clock */
	uint64_t position; /* of its entry, counted from the first step */
	uint64_t min_time_ns;
};

void step_queue_init(struct step_queue *queue, const struct catalog *catalog,
		     const struct task *task, const struct lookahead *lookahead, size_t memory)
{
	*queue = (struct step_queue){
		.batch = CLAMP(memory / 4 / sizeof(struct step), 1, MAX_BATCH),
		.lookahead = lookahead,
	};
	record_file_init(&queue->file, catalog, task, memory / 2);
	wait_file_init(&queue->waits, catalog->files, task->public.tid);
}

void step_queue_set_limit(struct step_queue *queue, uint64_t limit)
{
	record_file_set_limit(&queue->file, limit);
	if (queue->lookahead->needed)
		wait_file_update(&queue->waits);
}

static void drop_from(struct step_queue *queue, size_t index)
{
	while (queue->count > index) {
		if (queue->steps[--queue->count].details)
			event_details_unref(queue->steps[queue->count].details);
	}
}

void step_queue_clear(struct step_queue *queue)
{
	drop_from(queue, queue->next);
	g_free(queue->steps);
	g_free(queue->calls);
	record_file_clear(&queue->file);
	cursor_clear(&queue->waits.file.cursor);
}

/* Steps are filled in place, because copying one that was just written stalls the CPU. */
static inline struct step *append(struct step_queue *queue, enum step_kind kind, uint64_t time,
				  uint64_t address)
{
	if (G_UNLIKELY(queue->count == queue->capacity)) {
		queue->capacity = MAX(queue->capacity * 2, SMALLEST_ARRAY);
		queue->steps = g_renew(struct step, queue->steps, queue->capacity);
	}
	struct step *step = &queue->steps[queue->count++];

	*step = (struct step){ .kind = kind, .time = time, .address = address };
	return step;
}

/* Keeping a step keeps its callers, and no other calls can be pending at that point. */
static inline void keep_all(struct step_queue *queue)
{
	queue->ready = queue->count;
}

static inline const struct unfinished_call *innermost(const struct step_queue *queue)
{
	return queue->height ? &queue->calls[queue->height - 1] : NULL;
}

static inline void begin_pending(struct step_queue *queue, struct unfinished_call *call,
				 uint64_t time)
{
	call->own_time = wait_file_own_time(&queue->waits, time);
	call->position = queue->taken_before + queue->count;
	call->min_time_ns =
		queue->height > 1 ? call[-1].min_time_ns : queue->lookahead->min_time_ns;
	if (call->function && (call->function->public.rule.actions & ACTION_TIME))
		call->min_time_ns = call->function->public.rule.min_time_ns;
}

ALWAYS_INLINE static struct step *open_call(struct step_queue *queue, bool looks_ahead,
					    uint64_t time, uint64_t address,
					    struct resolved_function *function)
{
	if (G_UNLIKELY(queue->height == queue->calls_capacity || !queue->calls)) {
		queue->calls_capacity = MAX(queue->calls_capacity * 2, SMALLEST_ARRAY);
		queue->calls = g_renew(struct unfinished_call, queue->calls, queue->calls_capacity);
	}
	struct unfinished_call *call = &queue->calls[queue->height++];

	call->address = address;
	call->function = function;
	if (looks_ahead)
		begin_pending(queue, call, time);

	struct step *entry = append(queue, STEP_ENTRY, time, address);

	entry->function = function;
	entry->cost_ns = queue->cost_ns;
	entry->call_count = ++queue->call_count;
	if (!looks_ahead)
		keep_all(queue);
	return entry;
}

static bool is_pending(const struct step_queue *queue, const struct unfinished_call *call)
{
	return call->position >= queue->taken_before + queue->ready;
}

ALWAYS_INLINE static bool passes_lookahead(struct step_queue *queue,
					   const struct unfinished_call *call, uint64_t time)
{
	uint64_t now = wait_file_own_time(&queue->waits, time);
	unsigned actions = call->function ? call->function->public.rule.actions : 0;

	return (actions & ACTION_TRACE) ||
	       (time_excess(now, call->own_time) >= call->min_time_ns &&
		(!queue->lookahead->callers_only || (actions & ACTION_CALLER)));
}

/* Whether the reader's -t is to judge this step apart from the call that it lies in. */
static bool belongs_to_span(const struct step_queue *queue, const struct step *step)
{
	const struct named_event *event = step->details ? &step->details->named : NULL;

	return event && event->name && (event->phase != EVENT_PHASE_INSTANT || event->flow) &&
	       !queue->lookahead->callers_only;
}

/* Drops a call's steps but for the ends of spans, which may reach beyond it. */
G_GNUC_NO_INLINE static void drop_around_spans(struct step_queue *queue, size_t index)
{
	size_t kept = index;

	for (; index < queue->count; index++) {
		if (belongs_to_span(queue, &queue->steps[index]))
			queue->steps[kept++] = queue->steps[index];
		else
			event_details_unref(queue->steps[index].details);
	}
	queue->count = kept;
	queue->after_last_span = queue->taken_before + kept;
	if (!queue->height || !is_pending(queue, innermost(queue)))
		keep_all(queue);
}

/* NULL if the call is dropped. */
ALWAYS_INLINE static struct step *close_call(struct step_queue *queue, bool looks_ahead,
					     uint64_t time)
{
	const struct unfinished_call *call = &queue->calls[--queue->height];

	if (looks_ahead && is_pending(queue, call) && !passes_lookahead(queue, call, time)) {
		if (G_UNLIKELY(call->position < queue->after_last_span))
			drop_around_spans(queue, call->position - queue->taken_before);
		else
			drop_from(queue, call->position - queue->taken_before);
		return NULL;
	}
	struct step *exit = append(queue, STEP_EXIT, time, call->address);

	exit->cost_ns = queue->cost_ns;
	exit->call_count = queue->call_count;
	keep_all(queue);
	return exit;
}

static void make_up_entry(struct step_queue *queue, uint64_t time, uint64_t address,
			  struct resolved_function *function)
{
	open_call(queue, queue->lookahead->needed, time, address, function)->made_up = true;
}

static void make_up_exit(struct step_queue *queue, uint64_t time)
{
	struct step *exit = close_call(queue, queue->lookahead->needed, time);

	if (exit)
		exit->made_up = true;
}

/* After lost records, a longjmp() or an exec, the depth field says what is left of the stack. */
static void adjust_height(struct step_queue *queue, uint64_t time, unsigned depth, unsigned own)
{
	size_t wanted = depth + own;

	if (queue->height >= DEPTH_PERIOD + own)
		wanted = queue->height - (queue->height - wanted) % DEPTH_PERIOD;
	while (queue->height > wanted)
		make_up_exit(queue, time);
	while (queue->height < wanted)
		make_up_entry(queue, time, 0, NULL);
}

/* In uftrace's traces a forked child starts inside calls, and only their exits have addresses. */
static void open_inherited_calls(struct step_queue *queue, uint64_t time, unsigned count)
{
	g_autofree struct unfinished_call *calls = g_new0(struct unfinished_call, count);
	struct record_file ahead;
	struct record record;

	record_file_init(&ahead, queue->file.catalog, queue->file.task, queue->file.cursor.chunk);
	for (unsigned level = count; level && record_file_next(&ahead, &record);) {
		event_details_unref(record.details);
		if (record.type > CALL_RECORD_EXIT || record.depth >= level)
			continue;
		if (record.type == CALL_RECORD_ENTRY)
			break;
		level = record.depth;
		calls[level].address = record.value;
		calls[level].function = address_view_function(ahead.view, record.value);
	}
	record_file_clear(&ahead);
	for (unsigned level = 0; level < count; level++)
		make_up_entry(queue, time, calls[level].address, calls[level].function);
	keep_all(queue);
}

static void follow_session(struct step_queue *queue, const struct record *record)
{
	if (queue->session == queue->file.session)
		return;
	while (queue->session && record->depth == 0 && queue->height)
		make_up_exit(queue, record->time);
	queue->session = queue->file.session;
	append(queue, STEP_SESSION, record->time, 0)->session = queue->file.session;
	keep_all(queue);
}

/* Makes up entries and exits until the stack fits the record. */
static void repair_stack(struct step_queue *queue, const struct record *record,
			 struct resolved_function *function)
{
	bool is_exit = record->type == CALL_RECORD_EXIT;

	queue->depths_recorded |= record->depth != 0;
	if (!is_exit || !queue->started)
		follow_session(queue, record);
	if (!queue->started && record->depth + is_exit > 0)
		open_inherited_calls(queue, record->time, record->depth + is_exit);
	queue->started = true;
	if (queue->depths_recorded)
		adjust_height(queue, record->time, record->depth, is_exit);

	const struct unfinished_call *call = innermost(queue);

	/* At an exec, bputrace writes exits whose addresses the new session resolves anew. */
	if (!is_exit || (call && call->function &&
			 (call->function == function || call->address == record->value)))
		return;
	if (call)
		make_up_exit(queue, record->time);
	make_up_entry(queue, record->time, record->value, function);
}

static void add_call_record(struct step_queue *queue, const struct record *record)
{
	const struct unfinished_call *call = innermost(queue);
	bool is_exit = record->type == CALL_RECORD_EXIT;
	struct resolved_function *function =
		is_exit && call && call->function && call->address == record->value
			? call->function
			: address_view_function(queue->file.view, record->value);

	queue->cost_ns += record->cost_ns;
	repair_stack(queue, record, function);

	struct step *step = is_exit ? close_call(queue, queue->lookahead->needed, record->time)
				    : open_call(queue, queue->lookahead->needed, record->time,
						record->value, function);

	if (step) {
		step->marks = record->marks;
		step->details = record->details;
		step->is_plain = !record->marks && !record->details;
	} else {
		event_details_unref(record->details);
	}
}

static void add_other_record(struct step_queue *queue, const struct record *record)
{
	const struct unfinished_call *call = innermost(queue);
	enum step_kind kind = STEP_INSTANT;

	if (record->type == CALL_RECORD_LOST)
		kind = STEP_LOST;
	else if (record->value == EVENT_ID_SWITCH_IN)
		kind = STEP_SWITCH_IN;
	else if (record->value == EVENT_ID_SWITCH_OUT || record->value == EVENT_ID_PREEMPTED)
		kind = STEP_SWITCH_OUT;
	struct step *step = append(queue, kind, record->time, record->value);

	step->details = record->details;
	bool is_span = belongs_to_span(queue, step);

	if (is_span)
		queue->after_last_span = queue->taken_before + queue->count;
	if (!queue->lookahead->needed || !call || !is_pending(queue, call) || kind == STEP_LOST ||
	    (record->value >= EVENT_ID_FIRST_USER && !is_span) ||
	    queue->count - queue->ready > queue->height + MAX_PENDING_EVENTS)
		keep_all(queue);
}

/*
 * Nearly every record goes through one of the next two loops: those that continue the stack and
 * need no repair. Whether an entry or an exit comes next is unpredictable, so the first loop does
 * the same work for both.
 */
static void add_plain_run(struct step_queue *queue)
{
	struct plain_run run = record_file_begin_run(&queue->file);
	const struct address_view view = *queue->file.view;
	struct step *step = queue->steps + queue->count;
	struct unfinished_call *calls = queue->calls;
	size_t height = queue->height, room = queue->calls_capacity;
	unsigned depths = 0;
	uint64_t cost_ns = queue->cost_ns;
	uint32_t call_count = queue->call_count;
	struct record record;

	plain_run_limit(&run, MIN(queue->capacity, MAX(queue->batch, queue->count)) - queue->count);
	for (; height < room && plain_run_peek(&run, &record) && height >= record.type; step++) {
		size_t level = height - record.type;
		struct resolved_function *function =
			address_view_slot(&view, record.value)->function;

		/* An entry is then compared with itself, and an exit with its entry. */
		calls[height].address = record.value;
		calls[height].function = function;
		if (record.depth != level % DEPTH_PERIOD || calls[level].address != record.value ||
		    !function || !record.value)
			break;
		depths |= record.depth;
		height = level + !record.type;
		call_count += !record.type;
		cost_ns += plain_run_cost(&run, record.time);
		*step = (struct step){ .time = record.time,
				       .address = record.value,
				       .function = function,
				       .cost_ns = cost_ns,
				       .call_count = call_count,
				       .kind = record.type,
				       .is_plain = true };
		plain_run_skip(&run, record.time);
	}
	queue->count = queue->ready = step - queue->steps;
	queue->depths_recorded |= depths != 0;
	queue->height = height;
	queue->cost_ns = cost_ns;
	queue->call_count = call_count;
	record_file_end_run(&queue->file, &run);
}

static void add_plain_run_looking_ahead(struct step_queue *queue)
{
	struct plain_run run = record_file_begin_run(&queue->file);
	struct address_view *view = queue->file.view;
	unsigned depths = 0;
	struct record record;

	while (queue->ready < queue->batch && plain_run_peek(&run, &record)) {
		if (record.depth != (queue->height - record.type) % DEPTH_PERIOD)
			break;
		struct step *step;

		if (record.type == CALL_RECORD_ENTRY) {
			queue->cost_ns += plain_run_cost(&run, record.time);
			step = open_call(queue, true, record.time, record.value,
					 address_view_function(view, record.value));
		} else if (queue->height && record.value &&
			   innermost(queue)->address == record.value) {
			queue->cost_ns += plain_run_cost(&run, record.time);
			step = close_call(queue, true, record.time);
		} else {
			break;
		}
		if (step)
			step->is_plain = true;
		depths |= record.depth;
		plain_run_skip(&run, record.time);
	}
	queue->depths_recorded |= depths != 0;
	record_file_end_run(&queue->file, &run);
}

static void add_plain_records(struct step_queue *queue)
{
	if (queue->session != queue->file.session)
		return;
	if (queue->lookahead->needed)
		add_plain_run_looking_ahead(queue);
	else if (queue->file.view && queue->steps)
		add_plain_run(queue);
}

/* When the records run out, keeps the open calls that already pass -t, or all at the very end. */
static void keep_open_calls(struct step_queue *queue)
{
	if (!queue->lookahead->needed || queue->file.limit == UINT64_MAX) {
		keep_all(queue);
		return;
	}
	for (size_t i = queue->height; i-- > 0 && is_pending(queue, &queue->calls[i]);) {
		if (passes_lookahead(queue, &queue->calls[i], queue->file.limit))
			queue->ready = queue->calls[i].position - queue->taken_before + 1;
	}
}

bool step_queue_fill(struct step_queue *queue)
{
	struct record record;

	queue->count -= queue->next;
	if (queue->count)
		memmove(queue->steps, queue->steps + queue->next,
			queue->count * sizeof(struct step));
	queue->taken_before += queue->next;
	queue->next = queue->ready = 0;
	for (add_plain_records(queue); queue->ready < queue->batch; add_plain_records(queue)) {
		if (!record_file_next(&queue->file, &record)) {
			keep_open_calls(queue);
			break;
		}
		if (record.type <= CALL_RECORD_EXIT)
			add_call_record(queue, &record);
		else
			add_other_record(queue, &record);
	}
	if (!queue->count) {
		g_clear_pointer(&queue->steps, g_free);
		queue->capacity = 0;
	}
	return queue->ready;
}
