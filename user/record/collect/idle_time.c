#include "user/record/collect/idle_time.h"

#include "user/record/collect/trace_sink.h"

static inline void end_sleep(struct thread *thread, const struct ring_head *record)
{
	if (thread->switched_out) {
		if (!thread->preempted && thread->wakeup.time)
			writer_wakeup(thread->output, record->time, &thread->wakeup);
		writer_switch_in(thread->output, record->cpu, record->time);
		WATCH(thread->sink->watcher, switch_in, thread->tid, record->time);
		thread->last_record_time = MAX(thread->last_record_time, record->time);
	}
	thread->switched_out = false;
	thread->wakeup.time = 0;
}

static void begin_sleep(struct thread *thread, const struct ring_head *record)
{
	const struct trace_sink *sink = thread->sink;
	bool preempted = record->flags & RING_PREEMPTED;

	/* An unpaired switch would corrupt the durations around it. */
	if (thread->switched_out)
		end_sleep(thread, record);
	thread->preempted = preempted;
	if (!sink->sched_events || !call_filter_is_inside(thread->filter) ||
	    (preempted && sink->filters.options->no_sched_preempt))
		return;
	writer_switch_out(thread->output, record->cpu, record->time, preempted);
	WATCH(sink->watcher, switch_out, thread->tid, record->time);
	thread->switched_out = true;
	thread->last_record_time = MAX(thread->last_record_time, record->time);
}

void thread_switch_out(struct thread *thread, const struct ring_head *record)
{
	begin_sleep(thread, record);
	if (thread->goroutine && thread->keeps_goroutine)
		begin_sleep(thread->goroutine, record);
}

void thread_switch_in(struct thread *thread, const struct ring_head *record)
{
	end_sleep(thread, record);
	if (G_UNLIKELY(thread->goroutine))
		end_sleep(thread->goroutine, record);
}

void thread_wake(struct thread *thread, const struct ring_wakeup *record)
{
	thread->wakeup = (struct wakeup){ .time = record->head.time,
					  .waker = WAKER_THREAD,
					  .tid = record->tid,
					  .pid = record->pid };
	if (record->head.flags)
		thread->wakeup.waker = record->head.flags & RING_WOKEN_WHILE_IDLE ? WAKER_IDLE_CPU
										  : WAKER_INTERRUPT;
	else
		g_strlcpy(thread->wakeup.name, record->name, sizeof(thread->wakeup.name));
	if (thread->goroutine)
		thread->goroutine->wakeup = thread->wakeup;
}

static void begin_own_wait(struct thread *thread, uint64_t time)
{
	thread->waiting_since = time;
	call_filter_begin_wait(thread->filter, time);
	WATCH(thread->sink->watcher, begin_wait, thread->tid, time);
}

void thread_begin_wait(struct thread *thread, uint64_t time)
{
	thread_end_wait(thread, time);
	begin_own_wait(thread, time);
	if (thread->goroutine)
		begin_own_wait(thread->goroutine, time);
}

static void end_own_wait(struct thread *thread, uint64_t time)
{
	if (!thread->waiting_since)
		return;
	uint64_t start = thread->waiting_since, end = MAX(start, time);

	thread->waiting_since = 0;
	/* A goroutine's wait is its thread's, and counts once. */
	if (!thread->carrier) {
		thread->sink->outcome->waited_ns += end - start;
		sampling_add_wait(thread->sink->sampling, thread->tid, end - start);
	}
	WATCH(thread->sink->watcher, wait, thread->tid, start, end);
	/* A wait outside any call still matters to a span, such as a garbage collection. */
	bool is_needed = call_filter_wait(thread->filter, start, end) || thread->open_spans;

	if (thread->output && is_needed && end > start)
		writer_wait(thread->output, start, end);
}

void thread_end_wait(struct thread *thread, uint64_t time)
{
	end_own_wait(thread, time);
	if (thread->goroutine)
		end_own_wait(thread->goroutine, time);
}
