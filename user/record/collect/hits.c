#include "user/record/collect/hits.h"

#include "user/base/units.h"
#include "user/plan/handlers.h"
#include "user/record/collect/named_events.h"
#include "user/record/collect/process.h"
#include "user/record/collect/scheduling.h"
#include "user/record/collect/thread.h"
#include "user/record/collect/wait_time.h"
#include "user/record/overhead/governor.h"
#include "user/record/uprobe/copied_code.h"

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
	       callee->has_entry_probe &&
	       (function_values(callee) || (callee->rule.actions & ACTION_STACK));
}

static void handle_hit(struct thread *thread, const struct probe *probe,
		       const struct ring_hit *record)
{
	struct process *process = thread->process;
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
	hit.unanswered |= thread->answer_was_late;
	hit.unanswered |=
		process->cannot_grow &&
		(probe->spec.flags & (PROBE_HOLD_CALLEE | PROBE_HOLD_RETURN | PROBE_HOLD_EXITS));
	thread_switch_in(thread, &record->head);
	details_begin_hit(thread, probe, hit.time);
	shadow_stack_hit(thread->stack, &hit);
	if (probe->roles & (ROLE_EVENT | ROLE_EVENT_END))
		named_events_hit(thread, &hit);
	details_end_hit(thread);
	if ((probe->roles & ROLE_SIGACTION) && hit.target &&
	    plan_handler(process->recording->plan, process->map, probe, hit.target))
		process_catch_up(process, G_MAXUINT);
}

void hits_handle(struct thread *thread, const struct ring_hit *record)
{
	const struct probe *probe = probe_of(thread, record);

	if (G_UNLIKELY(thread->waiting_since))
		wait_time_end(thread, record->head.time);
	if (probe && !thread->stack_dump.pending && !is_echo(thread, record->cookie) &&
	    !thread->process->recording->options->nop)
		handle_hit(thread, probe, record);
	thread->answer_was_late = false;
	thread->is_spawning = probe && (probe->roles & ROLE_SPAWN);
	if (record->head.flags & RING_PARKED)
		wait_time_begin(thread, record->head.time);
}

/*
 * A parked thread has left BPF, so it cannot read its hit again. It spins until the probe's row is
 * final, which takes no link. If the row now asks for more, the thread reads that and comes back.
 */
static void finish_row(struct process *process, struct probe *probe, const struct ring_hold *hold)
{
	struct waits *waits = process->recording->waits;

	if (!process->recording->launch || (wait_flags(waits, hold->ticket) & WAIT_PARKABLE))
		return;
	process_publish_gains(process, probe);
	if (probe->spec.flags & ~hold->probe_flags)
		wait_answer(waits, hold->ticket);
	else
		wait_allow_parking(waits, hold->ticket);
}

/* Returns whether probes had to be placed. */
static bool grow(struct thread *thread, struct probe *probe, const struct ring_hold *hold)
{
	struct process *process = thread->process;
	const struct ring_hit *hit = &hold->hit;

	/* Without BTF the next thread to wait may not yield, so every CPU has to stay in reach. */
	if (tracer_features(process->recording->tracer)->btf)
		scheduling_avoid_cpu(hit->head.cpu);
	if (probe->roles & ROLE_LOADER)
		process_reload_modules(process);
	if (probe->roles & ROLE_TEXT_COPY)
		copied_code_clear(process, probe->owner->module);
	plan_grow(process->recording->plan, process->map, probe, hit->target, hit->return_address);
	finish_row(process, probe, hold);
	return process_grow(process, probe, hit->target, hit->return_address);
}

static void note_late_library(struct thread *thread)
{
	shadow_stack_mark(thread->stack, MARK_CHILDREN_UNSEEN);
	outcome_note(
		thread->process->recording->outcome,
		"a library was in use before its probes were in place, so its first calls may be missing");
}

void hits_hold(struct thread *thread, const struct ring_hold *hold)
{
	struct recording *recording = thread->process->recording;
	const struct ring_head *head = &hold->hit.head;
	struct probe *probe = probe_of(thread, &hold->hit);
	bool wants_growth = probe && !(head->flags & RING_WANTS_SWITCH), grew = false;

	wait_take_up(recording->waits, hold->ticket);
	wait_time_end(thread, head->time);
	if (wants_growth && !thread->stack_dump.pending) {
		details_begin_hit(thread, probe, head->time);
		shadow_stack_hold(thread->stack, (struct hit[]){ plain_hit(probe, &hold->hit) });
		details_end_hit(thread);
	}
	wait_time_begin(thread, head->time);
	if (wants_growth)
		grew = grow(thread, probe, hold);
	else if (head->flags & RING_WANTS_SWITCH)
		scheduling_visit_cpu(head->cpu);
	bool in_time = wait_answer(recording->waits, hold->ticket);

	thread->answer_was_late = wants_growth && !in_time;
	if (grew && !in_time && (probe->roles & ROLE_LOADER))
		note_late_library(thread);
	if (probe && !(probe->roles & VITAL_ROLES))
		governor_charge_growth(recording, MIN(now_ns() - head->time, MAX_BILLED_HOLD_NS));
}

void hits_lose(struct thread *thread, const struct ring_loss *record)
{
	wait_time_end(thread, record->head.time);
	if (thread->stack_dump.pending)
		return;
	thread->process->recording->outcome->lost_hits += record->hits;
	shadow_stack_lose(thread->stack, record->head.time, record->calls, record->dead_below);
}
