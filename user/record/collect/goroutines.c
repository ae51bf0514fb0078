#include "user/record/collect/goroutines.h"

#include "user/plan/scheduler_hooks.h"
#include "user/record/collect/goroutine_tasks.h"
#include "user/record/collect/idle_time.h"

/* Where every goroutine's stack ends, for its shadow stack. */
#define STACK_TOP (2 * MAX_POSITION_DEPTH)

struct goroutine {
	struct thread thread;
	uint64_t id;
	struct goroutine_task *task;
	struct suspended *suspended;
};

struct goroutines {
	GHashTable *open; /* struct goroutine, by id */
	struct goroutine_tasks *tasks;
	uint64_t lost_at;
};

struct thread *goroutines_find(const struct process *process, uint64_t id)
{
	return process->goroutines ? g_hash_table_lookup(process->goroutines->open, KEY(id)) : NULL;
}

static struct thread *open_goroutine(const struct thread *carrier, uint64_t id,
				     const struct ring_head *head)
{
	struct process *process = carrier->process;
	struct goroutine *goroutine = g_new0(struct goroutine, 1);
	struct thread *thread = &goroutine->thread;

	if (!process->goroutines) {
		process->goroutines = g_new0(struct goroutines, 1);
		process->goroutines->open = table_new(NULL);
		process->goroutines->tasks = goroutine_tasks_new(carrier->sink, process);
	}
	goroutine->id = id;
	goroutine->task = goroutine_tasks_take(process->goroutines->tasks, id, head);
	goroutine->suspended = suspended_new();
	thread->process = process;
	thread->sink = carrier->sink;
	thread->tid = goroutine->task->tid;
	thread->output = goroutine->task->output;
	thread->start = *head;
	thread->filter = call_filter_new(&carrier->sink->filters, thread);
	thread->stack = shadow_stack_new(thread->filter, goroutine->suspended);
	g_hash_table_insert(process->goroutines->open, KEY(id), goroutine);
	return thread;
}

static void detach(struct thread *goroutine, uint64_t time)
{
	if (!goroutine || !goroutine->carrier)
		return;
	thread_end_wait(goroutine, time);
	goroutine->carrier->goroutine = NULL;
	goroutine->carrier = NULL;
}

/* The thread now runs this goroutine, or one without open calls if that is NULL. */
static void attach(struct thread *thread, struct thread *goroutine, const struct ring_head *head)
{
	if (thread->goroutine != goroutine) {
		detach(thread->goroutine, head->time);
		detach(goroutine, head->time);
	}
	thread->goroutine = goroutine;
	if (!goroutine)
		return;
	goroutine->carrier = thread;
	goroutine->last_record_time = MAX(goroutine->last_record_time, head->time);
	goroutine->start.cpu = head->cpu;
	thread->keeps_goroutine = plan_watches_scheduler(thread->process->tasks->plan);
	thread_switch_in(goroutine, head);
}

static void close_goroutine(struct thread *thread, uint64_t time)
{
	struct goroutine *goroutine = (struct goroutine *)thread;
	struct goroutines *all = thread->process->goroutines;

	time = MAX(time, thread->last_record_time);
	detach(thread, time);
	WATCH(thread->sink->watcher, thread_end, thread->tid);
	g_hash_table_remove(all->open, KEY(goroutine->id));
	goroutine_tasks_return(all->tasks, goroutine->task, time);
	shadow_stack_free(thread->stack);
	call_filter_free(thread->filter);
	suspended_free(goroutine->suspended);
	g_free(goroutine);
}

static void close_if_idle(struct thread *goroutine, uint64_t time)
{
	if (!shadow_stack_frames(goroutine->stack)->len)
		close_goroutine(goroutine, time);
}

static void follow_scheduler(struct thread *thread, struct thread *goroutine,
			     enum goroutine_change change, const struct ring_head *head)
{
	attach(thread, goroutine, head);
	if (!goroutine || change == GOROUTINE_RUNS || !thread->keeps_goroutine)
		return;
	detach(goroutine, head->time);
	thread_switch_out(
		goroutine,
		&(struct ring_head){ .flags = change == GOROUTINE_YIELDS ? RING_PREEMPTED : 0,
				     .cpu = head->cpu,
				     .time = head->time });
}

static void swap_values(struct thread *thread, struct thread *goroutine)
{
	struct hit_values values = thread->values;

	thread->values = goroutine->values;
	goroutine->values = values;
}

struct thread *goroutines_begin_hit(struct thread *thread, struct hit *hit,
				    const struct ring_head *head)
{
	const struct probe *probe = hit->probe;
	uint64_t id = hit->stack_pointer & POSITION_TAG ? POSITION_ID(hit->stack_pointer) : 0;
	struct thread *goroutine = goroutines_find(thread->process, id);

	thread_switch_in(thread, head);
	if (!(hit->frame & POSITION_TAG)) {
		if (id) {
			follow_scheduler(thread, goroutine, probe->change, head);
			hit->stack_pointer = hit->frame - sizeof(uint64_t);
		} else if (!thread->keeps_goroutine) {
			attach(thread, NULL, head);
		}
		return thread;
	}
	if (!goroutine && ((probe->roles & ROLE_ENTRY) || (probe->standalone && hit->target)))
		goroutine = open_goroutine(thread, id, head);
	attach(thread, goroutine, head);
	if (!goroutine)
		return NULL;
	hit->frame = STACK_TOP - POSITION_DEPTH(hit->frame);
	hit->stack_pointer = STACK_TOP - POSITION_DEPTH(hit->stack_pointer);
	hit->is_on_goroutine = true;
	hit->unanswered |= thread->answer_was_late;
	swap_values(thread, goroutine);
	return goroutine;
}

void goroutines_end_hit(struct thread *thread, struct thread *owner, const struct hit *hit)
{
	if (!owner || owner == thread)
		return;
	swap_values(thread, owner);
	if (hit->probe->change == GOROUTINE_ENDS)
		shadow_stack_unwind(owner->stack, hit->time);
	close_if_idle(owner, hit->time);
}

struct thread *goroutines_enter_kernel(struct thread *thread, uint64_t id,
				       const struct ring_head *head)
{
	if (id || !thread->keeps_goroutine)
		attach(thread, goroutines_find(thread->process, id), head);
	return thread->goroutine ?: thread;
}

static const struct goroutine_access *access_of(const struct frame *frame)
{
	const struct function *function = frame->callee.actual;

	return function && module_runs_on_goroutines(function->module, function->address)
		       ? &function->module->goroutines
		       : NULL;
}

/* Returns the goroutine that the thread ran, opened anew, or NULL. Sets the bounds of its stack. */
static struct thread *open_dumped(struct thread *thread, const struct ring_stack_dump *dump,
				  const struct frame *outermost, struct go_stack *stack)
{
	const struct goroutine_access *access = access_of(outermost);
	uint64_t g = dump->registers[access->register_number], id = 0;
	int memory = thread->process->memory_fd;

	if (pread(memory, stack, sizeof(*stack), g) != sizeof(*stack) ||
	    pread(memory, &id, sizeof(id), g + access->layout.id) != sizeof(id) || !id ||
	    outermost->address <= stack->low || outermost->address > stack->high)
		return NULL;
	id = POSITION_ID(POSITION(id, 0));
	return goroutines_find(thread->process, id) ? NULL
						    : open_goroutine(thread, id, &dump->head);
}

void goroutines_inherit(struct thread *thread, const struct ring_stack_dump *dump, GArray *frames)
{
	struct thread *goroutine = NULL;
	struct go_stack stack = { 0 };
	unsigned kept = 0, taken = 0;

	ARRAY_FOREACH (struct frame, frame, frames) {
		if (!access_of(frame)) {
			g_array_index(frames, struct frame, kept++) = *frame;
			continue;
		}
		if (!taken++)
			goroutine = open_dumped(thread, dump, frame, &stack);
		if (!goroutine || frame->address <= stack.low || frame->address > stack.high)
			continue;
		frame->address = STACK_TOP - (stack.high - frame->address);
		shadow_stack_inherit(goroutine->stack, dump->head.time, frame);
	}
	g_array_set_size(frames, kept);
	if (goroutine)
		attach(thread, goroutine, &dump->head);
}

static GList *list_goroutines(const struct process *process)
{
	return process->goroutines ? g_hash_table_get_values(process->goroutines->open) : NULL;
}

static void visit_process(struct process *process, void (*visit)(struct thread *, uint64_t),
			  uint64_t time)
{
	g_autoptr(GList) goroutines = list_goroutines(process);

	for (GList *item = goroutines; item; item = item->next) {
		visit(item->data, time);
		close_if_idle(item->data, time);
	}
}

void goroutines_visit(struct tasks *tasks, void (*visit)(struct thread *, uint64_t), uint64_t time)
{
	VALUES_FOREACH (struct process, process, tasks->processes)
		visit_process(process, visit, time);
}

/* Ends any wait or sleep, since nothing may be written into one. */
static void wake(struct thread *goroutine, uint64_t time)
{
	time = goroutine->last_record_time = MAX(time, goroutine->last_record_time);
	detach(goroutine, time);
	thread_switch_in(goroutine,
			 &(struct ring_head){ .cpu = goroutine->start.cpu, .time = time });
}

static void end_unseen(struct thread *goroutine, uint64_t time)
{
	wake(goroutine, time);
	shadow_stack_mark(goroutine->stack, MARK_CHILDREN_UNSEEN | MARK_END_UNSEEN);
	shadow_stack_unwind(goroutine->stack, goroutine->last_record_time);
}

void goroutines_lose(struct tasks *tasks, uint64_t time)
{
	VALUES_FOREACH (struct process, process, tasks->processes) {
		if (!process->goroutines || time <= process->goroutines->lost_at)
			continue;
		process->goroutines->lost_at = time;
		visit_process(process, end_unseen, time);
	}
}

static void end_unwatched_sleep(struct thread *goroutine, uint64_t time)
{
	if (goroutine->carrier)
		goroutine->carrier->keeps_goroutine = false;
	if (goroutine->switched_out)
		wake(goroutine, time);
}

void goroutines_note_muting(struct tasks *tasks, uint64_t time)
{
	if (!tasks->plan->scheduler_probes->len || plan_watches_scheduler(tasks->plan))
		return;
	outcome_note(
		tasks->outcome,
		"goroutines switch too often to watch under --max-overhead, so for part of the time their waits count as self time; durations are not affected");
	goroutines_visit(tasks, end_unwatched_sleep, time);
}

void goroutines_exit(struct process *process, const struct ring_head *head)
{
	g_autoptr(GList) goroutines = list_goroutines(process);

	for (GList *item = goroutines; item; item = item->next) {
		struct thread *goroutine = item->data;

		goroutine->start.cpu = head->cpu;
		wake(goroutine, head->time);
		writer_thread_exit(goroutine->output, head->cpu, head->time, false);
		shadow_stack_finish(goroutine->stack, head->time);
		close_goroutine(goroutine, head->time);
	}
}

void goroutines_end_thread(struct thread *thread, uint64_t time, bool leave_open)
{
	struct process *process = thread->process;

	detach(thread->goroutine, time);
	if (process->thread_count > 1 || !process->goroutines)
		return;
	g_autoptr(GList) goroutines = list_goroutines(process);

	for (GList *item = goroutines; item; item = item->next) {
		struct thread *goroutine = item->data;

		if (!leave_open)
			wake(goroutine, time);
		(leave_open ? shadow_stack_finish : shadow_stack_unwind)(goroutine->stack, time);
		close_goroutine(goroutine, time);
	}
	g_hash_table_unref(process->goroutines->open);
	goroutine_tasks_free(process->goroutines->tasks);
	g_free(TAKE(process->goroutines));
}
