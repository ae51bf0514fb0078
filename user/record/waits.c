#include "user/record/waits.h"

void waits_add(struct thread *thread, uint64_t start, uint64_t end)
{
	if (end <= start)
		return;
	thread->process->recording->cost.waited_ns += end - start;
	if (thread->output && call_filter_is_inside(thread->filter))
		writer_wait(thread->output, start, end);
}
