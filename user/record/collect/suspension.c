#include "user/record/collect/suspension.h"

#include "user/base/units.h"
#include "user/record/collect/dispatch.h"
#include "user/record/collect/idle_time.h"
#include "user/record/collect/named_events.h"
#include "user/record/kernel/closer.h"

#define GAP_EVENT "bputrace:suspended"

static void mark_gap(struct thread *thread, uint64_t time, enum event_phase phase)
{
	if (thread->output && thread->tid == thread->process->pid)
		named_event_write(thread, time,
				  &(struct named_event){ .phase = phase, .name = GAP_EVENT });
}

void suspension_begin(struct collector *collector)
{
	struct single_probes *singles = tracer_single_probes(collector->tracer);

	tracer_disarm(collector->tracer);
	dispatch_rest(collector, now_ns());
	uint64_t time = now_ns();

	collector->armed_at = 0;
	sampling_pause(collector->sink.sampling, true, time);
	outcome_note(
		collector->tasks.outcome,
		"bputrace was suspended, and took its probes out; what happened during " GAP_EVENT
		" is missing");
	VALUES_FOREACH (struct thread, thread, collector->tasks.threads) {
		stack_dump_cancel(&collector->dumps, thread);
		thread_end_wait(thread, time);
		thread_switch_in(thread,
				 &(struct ring_head){ .cpu = thread->start.cpu, .time = time });
		shadow_stack_mark(thread->stack, MARK_CHILDREN_UNSEEN | MARK_END_UNSEEN);
		shadow_stack_unwind(thread->stack, time);
		mark_gap(thread, time, EVENT_PHASE_BEGIN);
	}
	VALUES_FOREACH (struct process, process, collector->tasks.processes)
		SOURCES_CALL(collector->tasks.sources, remove, process, false);
	if (singles)
		single_probes_close_retired(singles);
	close_wait();
}

void suspension_end(struct collector *collector)
{
	sampling_pause(collector->sink.sampling, false, collector->armed_at);
	VALUES_FOREACH (struct thread, thread, collector->tasks.threads) {
		mark_gap(thread, collector->armed_at, EVENT_PHASE_END);
		stack_dump_cancel(&collector->dumps, thread);
		if (collector->wants_live_stacks)
			stack_dump_want(&collector->dumps, thread);
	}
}
