#include "user/record/collect/windows.h"

#include <tracer.skel.h>

#include "user/base/clock.h"
#include "user/record/collect/goroutines.h"
#include "user/record/collect/idle_time.h"

/* Each costs a copy of its stack in every window. */
#define MAX_THREADS_WITH_TRIGGERS 16

static void end_unwatched_calls(struct thread *thread, uint64_t time)
{
	unsigned watched = shadow_stack_note_muting(thread->stack);
	struct ring_head end = { .cpu = thread->start.cpu,
				 .time = MAX(time, thread->last_record_time) };

	if (watched == shadow_stack_frames(thread->stack)->len)
		return;
	/* Nothing may be written into the middle of a wait or of a sleep. */
	if (thread->waiting_since)
		end.time = thread->waiting_since;
	thread_switch_in(thread, &end);
	shadow_stack_cut(thread->stack, watched, end.time);
}

void windows_end_unwatched_calls(struct tasks *tasks, uint64_t time)
{
	VALUES_FOREACH (struct thread, thread, tasks->threads)
		end_unwatched_calls(thread, time);
	goroutines_note_muting(tasks, time);
	goroutines_visit(tasks, end_unwatched_calls, time);
}

bool windows_find_open_calls(struct stack_dumps *dumps, uint64_t gap_start)
{
	unsigned count = 0;

	/* No thread's stack shows the calls of a parked goroutine. */
	POINTERS_FOREACH (const struct module, module, dumps->tasks->plan->modules) {
		if (module->goroutines.layout.id)
			return false;
	}
	VALUES_FOREACH (const struct thread, thread, dumps->tasks->threads)
		count += shadow_stack_has_seen_trigger(thread->stack);
	if (count > MAX_THREADS_WITH_TRIGGERS || !dumps->bpf->rodata->has_btf)
		return false;
	VALUES_FOREACH (struct thread, thread, dumps->tasks->threads) {
		/* The probes may have gone into windows before any hit was sent. */
		if (shadow_stack_has_seen_trigger(thread->stack) ||
		    thread->tid == thread->process->pid)
			stack_dump_after_gap(dumps, thread, gap_start ?: now_ns());
	}
	return true;
}
