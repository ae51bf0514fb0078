#include "user/record/collect/hits.h"

#include "user/plan/growth.h"
#include "user/record/collect/goroutines.h"
#include "user/record/collect/hit_values.h"
#include "user/record/collect/idle_time.h"
#include "user/record/collect/js_calls.h"
#include "user/record/collect/named_events.h"
#include "user/record/collect/trace_sink.h"

/* Generations wrap around, so this is how far one can lie behind. */
#define MAX_LINK_AGE 0x4000

struct probe *hits_probe(const struct thread *thread, const struct ring_hit *record)
{
	const struct process *process = thread->process;

	return COOKIE_SPACE(record->cookie) == process->space
		       ? process->tasks->plan->probes->pdata[COOKIE_PROBE(record->cookie)]
		       : NULL;
}

/* While a link is being replaced, the old and the new one both fire, the new one first. */
static bool is_duplicate_hit(struct thread *thread, uint64_t cookie)
{
	uint16_t age = COOKIE_GENERATION(thread->last_cookie) - COOKIE_GENERATION(cookie);

	if (COOKIE_PROBE(cookie) == COOKIE_PROBE(thread->last_cookie) && age && age < MAX_LINK_AGE)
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

/* An indirect call site reads no arguments or stack, so the callee's entry probe opens the call. */
static bool leaves_details_to_entry(const struct probe *probe, struct function *callee)
{
	return !probe->callee && probe->owner->module->plan->has_all_entries && callee &&
	       callee->plan->has_entry_probe &&
	       (function_values(callee) || (actions_of(callee) & (ACTION_STACK | ACTION_READ)));
}

static void handle_hit(struct thread *thread, struct hit hit, uint16_t cpu)
{
	struct process *process = thread->process;
	const struct probe *probe = hit.probe;
	struct function *owner = probe->owner;

	if (hit.target && ((probe->roles & (ROLE_CALL | ROLE_TAIL)) || owner->import))
		hit.callee = process_code_callee(process->code, owner->module,
						 owner->import ? owner : probe->callee, hit.target);
	/* A jump that stays in the function is a switch statement or, back to its start, a loop. */
	if ((probe->roles & ROLE_TAIL) && hit.callee.actual && hit.callee.actual == owner)
		hit.callee = (struct callee){ 0 };
	if (!owner->import && leaves_details_to_entry(probe, hit.callee.shown))
		hit.callee = (struct callee){ 0 };
	if (hit.return_address)
		hit.return_site = process_code_return_site(process->code, hit.return_address);
	if (hit.return_site &&
	    plan_avoid_muted_exit(process->tasks->plan, probe, hit.return_site->probe)) {
		process_place(process, G_MAXUINT);
		hit.unanswered = true;
	}
	hit.unanswered |= thread->answer_was_late;
	hit.unanswered |=
		process->cannot_grow &&
		(probe->spec.flags & (PROBE_HOLD_CALLEE | PROBE_HOLD_RETURN | PROBE_HOLD_EXITS));
	thread_switch_in(thread, &(struct ring_head){ .cpu = cpu, .time = hit.time });
	hit_values_begin(thread, probe, hit.time);
	shadow_stack_hit(thread->stack, &hit);
	if (probe->roles & JS_ROLES)
		js_calls_hit(thread, &hit);
	if (probe->roles & (ROLE_EVENT | ROLE_EVENT_END))
		named_events_hit(thread, &hit);
	hit_values_end(thread);
	if ((probe->roles & ROLE_SIGACTION) && hit.target &&
	    plan_handler(process->tasks->plan, process->code, probe, hit.target))
		process_place(process, G_MAXUINT);
}

/* The kernel steps an instruction after BPF has read the time. */
static void charge_trap(struct thread *thread, const struct probe *probe)
{
	const struct hit_costs *costs = thread->sink->costs;
	struct thread *reader = thread->carrier ?: thread;
	bool is_stepped = probe->stepped && !process_has_stub(thread->process, probe);

	call_filter_charge(thread->filter, costs->emulated_ns / 2,
			   is_stepped ? costs->stepped_ns - costs->emulated_ns / 2
				      : costs->emulated_ns / 2);
	if (G_UNLIKELY(reader->reading_ns)) {
		call_filter_costs(thread->filter)->after_ns += reader->reading_ns;
		reader->reading_ns = 0;
	}
}

void hits_handle_from_stub(struct thread *thread, const struct hit *hit)
{
	uint64_t half_ns = thread->sink->costs->stub_ns / 2;

	if (G_UNLIKELY(thread->waiting_since))
		thread_end_wait(thread, hit->time);
	call_filter_charge(thread->filter, half_ns, half_ns);
	if (!thread_awaits_stack(thread) && !thread->sink->nop &&
	    hit->probe->owner->module != thread->process->copied_module)
		handle_hit(thread, *hit, thread->start.cpu);
	thread->answer_was_late = thread->is_spawning = false;
}

/* A goroutine's calls do not depend on its thread's stack, which may be yet to arrive. */
static void handle_go_hit(struct thread *thread, const struct probe *probe,
			  const struct ring_hit *record)
{
	struct hit hit = plain_hit(probe, record);
	struct thread *owner = goroutines_begin_hit(thread, &hit, &record->head);

	if (owner && !thread_awaits_stack(owner)) {
		charge_trap(owner, probe);
		handle_hit(owner, hit, record->head.cpu);
	}
	goroutines_end_hit(thread, owner, &hit);
}

void hits_handle(struct thread *thread, const struct ring_hit *record)
{
	const struct probe *probe = hits_probe(thread, record);

	if (G_UNLIKELY(thread->waiting_since))
		thread_end_wait(thread, record->head.time);
	if (G_UNLIKELY(probe && probe->spec.goroutine_id)) {
		if (!is_duplicate_hit(thread, record->cookie) && !thread->sink->nop)
			handle_go_hit(thread, probe, record);
	} else if (probe && !thread_awaits_stack(thread) &&
		   !is_duplicate_hit(thread, record->cookie) && !thread->sink->nop) {
		charge_trap(thread, probe);
		handle_hit(thread, plain_hit(probe, record), record->head.cpu);
	}
	thread->answer_was_late = false;
	thread->is_spawning = probe && (probe->roles & ROLE_SPAWN);
	if (record->head.flags & RING_PARKED)
		thread_begin_wait(thread, record->head.time);
}

void hits_hold(struct thread *thread, const struct probe *probe, const struct ring_hit *record)
{
	struct hit hit = plain_hit(probe, record);
	struct thread *owner = probe->spec.goroutine_id
				       ? goroutines_begin_hit(thread, &hit, &record->head)
				       : thread;

	if (owner && !thread_awaits_stack(owner)) {
		hit_values_begin(owner, probe, record->head.time);
		shadow_stack_hold(owner->stack, &hit);
		hit_values_end(owner);
	}
	goroutines_end_hit(thread, owner, &hit);
}

void hits_lose(struct thread *thread, const struct ring_loss *record)
{
	thread_end_wait(thread, record->head.time);
	if (record->dead_below & POSITION_TAG)
		goroutines_lose(thread->process->tasks, record->head.time);
	if (thread_awaits_stack(thread))
		return;
	thread->sink->outcome->lost_hits += record->hits;
	named_events_lose(thread, record->head.time);
	shadow_stack_lose(thread->stack, record->head.time, record->calls, record->dead_below);
}
