#include "user/record/attachment.h"

#include "user/base/containers.h"
#include "user/base/progress.h"
#include "user/base/units.h"
#include "user/record/collect/dispatch.h"
#include "user/record/collect/named_events.h"
#include "user/record/collect/process.h"
#include "user/record/collect/stack_dumps.h"
#include "user/record/collect/thread.h"
#include "user/record/collect/wait_time.h"
#include "user/record/overhead/governor.h"
#include "user/record/uprobe/closer.h"
#include "user/record/uprobe/links.h"
#include "user/record/uprobe/usdt.h"

#define PROBES_PER_STEP 1000
#define GAP_EVENT "bputrace:suspended"

static struct process *lagging_process(const struct recording *recording)
{
	VALUES_FOREACH (struct process, process, recording->processes) {
		if (process_lags(process))
			return process;
	}
	return NULL;
}

/* A large plan takes seconds to place, and the target traps meanwhile, so the governor watches. */
void attachment_place(struct recording *recording, bool (*is_interrupted)(void *context),
		      void *context)
{
	size_t placed = 0;

	for (struct process *process; (process = lagging_process(recording)) &&
				      !recording->failure && !is_interrupted(context);) {
		placed += process_catch_up(process, PROBES_PER_STEP);
		progress_show("attaching", placed,
			      recording->plan->probes->len *
				      g_hash_table_size(recording->processes));
		dispatch_drain(recording);
		governor_check(recording);
	}
	progress_clear();
	tracer_arm(recording->tracer);
	recording->armed_at = now_ns();
	VALUES_FOREACH (struct process, process, recording->processes) {
		if (!process_lags(process))
			process_close_gap(process);
	}
}

static void mark_gap(struct thread *thread, uint64_t time, enum event_phase phase)
{
	if (thread->output && thread->tid == thread->process->pid)
		named_event_write(thread, time,
				  &(struct named_event){ .phase = phase, .name = GAP_EVENT });
}

void attachment_suspend(struct recording *recording)
{
	struct single_probes *singles = tracer_single_probes(recording->tracer);

	tracer_disarm(recording->tracer);
	dispatch_rest(recording, now_ns());
	uint64_t time = now_ns();

	recording->armed_at = 0;
	sampling_pause(recording->sampling, true, time);
	outcome_note(
		recording->outcome,
		"bputrace was suspended, and took its probes out; what happened during " GAP_EVENT
		" is missing");
	VALUES_FOREACH (struct thread, thread, recording->threads) {
		stack_dump_cancel(thread);
		wait_time_end(thread, time);
		thread_switch_in(thread,
				 &(struct ring_head){ .cpu = thread->start.cpu, .time = time });
		shadow_stack_mark(thread->stack, MARK_CHILDREN_UNSEEN | MARK_END_UNSEEN);
		shadow_stack_unwind(thread->stack, time);
		mark_gap(thread, time, EVENT_PHASE_BEGIN);
	}
	VALUES_FOREACH (struct process, process, recording->processes) {
		links_remove_all(process->links);
		usdt_detach(process);
	}
	usdt_finish(recording);
	if (singles)
		single_probes_close_retired(singles);
	close_wait();
}

void attachment_resume(struct recording *recording)
{
	sampling_pause(recording->sampling, false, recording->armed_at);
	VALUES_FOREACH (struct thread, thread, recording->threads) {
		mark_gap(thread, recording->armed_at, EVENT_PHASE_END);
		stack_dump_cancel(thread);
		if (!recording->plan->is_empty || recording->options->sampling.off_cpu)
			stack_dump_want(thread);
	}
}
