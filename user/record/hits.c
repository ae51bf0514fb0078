#include "user/record/hits.h"

#include "user/base/units.h"
#include "user/record/copied_code.h"
#include "user/record/governor.h"
#include "user/record/named_events.h"
#include "user/record/process.h"
#include "user/record/scheduling.h"
#include "user/record/thread.h"
#include "user/record/waits.h"

/* A request that lay in the ring for longer did not keep its thread waiting that long. */
#define MAX_BILLED_HOLD_NS (5 * NS_PER_MS)

/* NULL for a hit from a link that an exec left behind. */
static struct probe *probe_of(const struct thread *thread, const struct ring_hit *record)
{
	const struct process *process = thread->process;

	return COOKIE_SPACE(record->cookie) == process->space
		       ? process->recording->plan->probes->pdata[COOKIE_PROBE(record->cookie)]
		       : NULL;
}

/* While a link is being replaced both fire, the newer one first. */
static bool is_echo(struct thread *thread, uint64_t cookie)
{
	if (COOKIE_PROBE(cookie) == COOKIE_PROBE(thread->last_cookie) &&
	    COOKIE_GENERATION(cookie) < COOKIE_GENERATION(thread->last_cookie))
		return true;
	thread->last_cookie = cookie;
	return false;
}

static struct hit plain_hit(const struct probe *probe, const struct ring_hit *record)
{
	return (struct hit){
		.probe = probe,
		.time = record->head.time,
		.frame = record->frame,
		.stack_pointer = record->stack_pointer,
		.target = record->target,
		.return_address = record->return_address,
		.unanswered = record->head.flags & RING_UNANSWERED,
	};
}

/* Such a call site reads nothing for its callee, so the callee's own probe is to open the call. */
static bool leaves_details_to_entry(const struct probe *probe, struct function *callee)
{
	return !probe->callee && probe->owner->module->has_all_entries && callee &&
	       callee->anchored &&
	       (function_values(callee) || (callee->rule.actions & ACTION_STACK));
}

void hits_handle(struct thread *thread, const struct ring_hit *record)
{
	struct process *process = thread->process;
	const struct probe *probe = probe_of(thread, record);

	if (thread->held_since && probe && !(probe->roles & VITAL_ROLES))
		process->recording->tally->held_ns += record->head.time - thread->held_since;
	if (thread->held_since)
		waits_add(thread, thread->held_since, record->head.time);
	thread->held_since = 0;
	if (!probe || thread->snapshot.pending || is_echo(thread, record->cookie) ||
	    process->recording->options->nop)
		return;
	struct hit hit = plain_hit(probe, record);
	struct function *owner = probe->owner;

	if (hit.target && ((probe->roles & (ROLE_CALL | ROLE_TAIL)) || owner->import))
		hit.callee = memory_map_callee(process->map, owner->module,
					       owner->import ? owner : probe->callee, hit.target);
	/* A jump that stays in the function is a switch statement or, back to its start, a loop. */
	if ((probe->roles & ROLE_TAIL) && hit.callee.actual && hit.callee.actual == owner)
		hit.callee = (struct callee){ 0 };
	if (!owner->import && leaves_details_to_entry(probe, hit.callee.shown))
		hit.callee = (struct callee){ 0 };
	if (hit.return_address)
		hit.return_site = memory_map_return_site(process->map, hit.return_address);
	hit.unanswered |= process->cannot_grow &&
			  (probe->spec.flags & (PROBE_HOLD_CALLEE | PROBE_HOLD_RETURN));
	thread_switch_in(thread, &record->head);
	details_begin_hit(thread, probe, hit.time);
	shadow_stack_hit(thread->stack, &hit);
	if (probe->roles & (ROLE_EVENT | ROLE_EVENT_END))
		named_events_hit(thread, &hit);
	details_end_hit(thread);
}

void hits_hold(struct thread *thread, const struct ring_hit *record)
{
	struct process *process = thread->process;
	struct probe *probe = probe_of(thread, record);

	if (!probe)
		return;

	/* Without BTF the next thread to wait may not yield, so every CPU has to stay in reach. */
	if (tracer_features(process->recording->tracer)->btf)
		scheduling_avoid_cpu(record->head.cpu);
	if (!thread->held_since)
		thread->held_since = record->head.time;
	waits_begin(thread, thread->held_since);
	details_begin_hit(thread, probe, record->head.time);
	if (!thread->snapshot.pending)
		shadow_stack_hold(thread->stack, (struct hit[]){ plain_hit(probe, record) });
	details_end_hit(thread);
	if (probe->roles & ROLE_LOADER)
		process_reload_modules(process);
	if (probe->roles & ROLE_TEXT_COPY)
		copied_code_clear(process, probe->owner->module);
	process_grow(process, probe, record->target, record->return_address);
	if (!(probe->roles & VITAL_ROLES))
		governor_charge_growth(process->recording,
				       MIN(now_ns() - record->head.time, MAX_BILLED_HOLD_NS));
	if (probe->roles & ROLE_SPAWN)
		launch_watch_spawn(process->recording->launch, thread->tid);
}

void hits_force_switch(struct thread *thread, const struct ring_head *head)
{
	struct recording *recording = thread->process->recording;

	scheduling_visit_cpu(head->cpu);
	uint64_t waited_ns = MIN(now_ns() - head->time, MAX_BILLED_HOLD_NS);

	recording->cost.waited_ns += waited_ns;
	governor_charge_growth(recording, waited_ns);
}

void hits_lose(struct thread *thread, const struct ring_loss *record)
{
	if (thread->snapshot.pending)
		return;
	thread->process->recording->tally->lost_hits += record->hits;
	shadow_stack_lose(thread->stack, record->head.time, record->calls, record->dead_below);
}
