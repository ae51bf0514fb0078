#include "user/record/waits.h"

void waits_begin(struct thread *thread, uint64_t start)
{
	call_filter_begin_wait(thread->filter, start);
	WATCH(thread->process->recording->watcher, begin_wait, thread->tid, start);
}

void waits_add(struct thread *thread, uint64_t start, uint64_t end)
{
	struct recording *recording = thread->process->recording;

	end = MAX(start, end);
	recording->cost.waited_ns += end - start;
	WATCH(recording->watcher, wait, thread->tid, start, end);
	/* Spans, such as a garbage collection, also lie outside calls. */
	bool is_needed = call_filter_wait(thread->filter, start, end) || thread->open_spans;

	if (thread->output && is_needed && end > start)
		writer_wait(thread->output, start, end);
}
