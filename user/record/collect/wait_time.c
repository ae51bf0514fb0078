#include "user/record/collect/wait_time.h"

void wait_time_begin(struct thread *thread, uint64_t time)
{
	wait_time_end(thread, time);
	thread->waiting_since = time;
	call_filter_begin_wait(thread->filter, time);
	WATCH(thread->process->recording->watcher, begin_wait, thread->tid, time);
}

void wait_time_end(struct thread *thread, uint64_t time)
{
	if (!thread->waiting_since)
		return;
	struct recording *recording = thread->process->recording;
	uint64_t start = thread->waiting_since, end = MAX(start, time);

	thread->waiting_since = 0;
	recording->cost.waited_ns += end - start;
	WATCH(recording->watcher, wait, thread->tid, start, end);
	/* Spans, such as a garbage collection, also lie outside calls. */
	bool is_needed = call_filter_wait(thread->filter, start, end) || thread->open_spans;

	if (thread->output && is_needed && end > start)
		writer_wait(thread->output, start, end);
}
