#include "user/record/collect/dispatch.h"

#include "schema/sample_ring.h"
#include "user/base/clock.h"
#include "user/plan/growth.h"
#include "user/plan/handlers.h"
#include "user/record/collect/goroutines.h"
#include "user/record/collect/hit_values.h"
#include "user/record/collect/hits.h"
#include "user/record/collect/idle_time.h"
#include "user/record/collect/signal_switches.h"
#include "user/record/collect/young_tasks.h"
#include "user/record/readings/counter_events.h"
#include "user/record/readings/watch_events.h"

/* How long to go on reading the hits that were under way when the tracer was disarmed. */
#define LAST_HITS_NS (100 * NS_PER_MS)

static void dispatch_to(struct collector *collector, struct thread *thread,
			const struct ring_head *record)
{
	switch (record->kind) {
	case RING_HIT:
		return hits_handle(thread, (const void *)record);
	case RING_PARK:
		return thread_begin_wait(thread, record->time);
	case RING_UNPARK:
		return thread_end_wait(thread, record->time);
	case RING_VALUE:
		return hit_values_add(thread, (const void *)record);
	case RING_LOSS:
		return hits_lose(thread, (const void *)record);
	case RING_GOROUTINE_LOSS:
		return goroutines_lose(&collector->tasks, record->time);
	case RING_SWITCH_OUT:
		return thread_switch_out(thread, record);
	case RING_SWITCH_IN:
		return thread_switch_in(thread, record);
	case RING_WAKEUP:
		return thread_wake(thread, (const void *)record);
	case RING_RENAME:
		return thread_rename(thread, (const void *)record);
	case RING_HANDLER:
		if (!collector->launch && plan_wants_signal_handlers(collector->tasks.plan))
			plan_signal_handler(collector->tasks.plan, thread->process->code,
					    ((const struct ring_handler *)record)->address);
		return;
	case RING_EXIT:
		return lifecycle_exit(collector, thread, (const void *)record);
	case RING_STACK_PAGE:
		return stack_dump_add_page(thread, (const void *)record);
	case RING_STACK_DUMP:
		return stack_dump_finish(&collector->dumps, thread, (const void *)record);
	/* The source of the hit has to count what these cost. */
	case RING_COUNTERS:
		counter_events_add(thread, (const void *)record);
		break;
	case RING_WATCH:
		watch_events_add(thread, (const void *)record);
		break;
	default:
		break;
	}
	SOURCES_CALL(collector->tasks.sources, handle, thread, record);
}

/* Returns the thread, or its goroutine, if the record is a sample within a traced call. */
static const struct thread *sampled_caller(const struct thread *thread,
					   const struct ring_head *record)
{
	if (!thread || record->kind != RING_SAMPLE)
		return NULL;
	const struct ring_sample *sample = (const void *)record;
	const struct thread *task =
		goroutines_find(thread->process, sample->runtime.task) ?: thread;

	return call_filter_is_inside(task->filter) ? task : NULL;
}

/* Its time is not the program's, and the rules for unwinding do not fit its address. */
static bool is_sample_of_our_code(const struct collector *collector, const struct thread *thread,
				  const struct ring_head *record)
{
	if (!thread || record->kind != RING_SAMPLE)
		return false;
	const struct ring_sample *sample = (const void *)record;
	uint64_t pc = sample->registers[arch_of_this_program()->pc_register];

	POINTERS_FOREACH (struct source, source, collector->tasks.sources) {
		if (source->ops->owns_code && source->ops->owns_code(source, thread->process, pc))
			return true;
	}
	return false;
}

static void handle(void *context, const struct ring_head *record)
{
	struct collector *collector = context;

	SOURCES_CALL(collector->tasks.sources, read_before, record);
	if (G_UNLIKELY(record->kind == RING_SIGNAL))
		return signal_switches_fire(&collector->sink, record->flags, record->time);
	if (young_tasks_keep(collector, record))
		return;
	struct thread *thread = thread_find(&collector->tasks, record->tid);

	if (thread)
		thread->last_record_time = MAX(thread->last_record_time, record->time);
	const struct thread *caller = sampled_caller(thread, record);

	if (!is_sample_of_our_code(collector, thread, record) &&
	    !(record->kind == RING_SAMPLE && signal_switches_drop_samples(&collector->sink)))
		sampling_observe(collector->sink.sampling, record, caller ? caller->tid : 0);
	if (record->kind == RING_ADOPT)
		lifecycle_adopt(collector, (const void *)record);
	else if (record->kind == RING_FORK)
		lifecycle_fork(collector, (const void *)record);
	else if (record->kind == RING_EXEC)
		lifecycle_exec(collector, (const void *)record);
	else if (thread)
		dispatch_to(collector, thread, record);
	else if (record->kind == RING_HOLD)
		wait_answer(collector->waits, ((const struct ring_hold *)record)->ticket);
}

bool dispatch_drain(struct collector *collector)
{
	bool has_more = false;

	POINTERS_FOREACH (struct source, source, collector->tasks.sources)
		has_more |= source->ops->drain && source->ops->drain(source, handle, collector);
	POINTERS_FOREACH (struct source, source, collector->tasks.sources)
		has_more |= source->ops->read_rest && source->ops->read_rest(source);
	return has_more;
}

void dispatch_rest(struct collector *collector, uint64_t end)
{
	/* Disarming stops neither USDT events nor forks, so the ring may never be empty. */
	while (dispatch_drain(collector) && now_ns() < end + LAST_HITS_NS)
		continue;
	/* A thread reports what it lost with its next hit, and none will come. */
	tracer_unsent_losses(collector->tracer, handle, collector);
}
