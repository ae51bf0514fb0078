#include "user/record/events.h"

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/record/copied_code.h"
#include "user/record/governor.h"
#include "user/record/links.h"
#include "user/record/live_threads.h"
#include "user/record/named_events.h"
#include "user/record/process.h"
#include "user/record/scheduling.h"
#include "user/record/snapshots.h"
#include "user/record/thread.h"
#include "user/record/usdt.h"

/* A request that lay in the ring for longer did not keep its thread waiting that long. */
#define MAX_BILLED_HOLD_NS (5 * NS_PER_MS)
#define POSTPONED_RETRY_US 100

static struct thread *find_thread(const struct recording *recording, int tid)
{
	return g_hash_table_lookup(recording->threads, KEY(tid));
}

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

static void on_hit(struct thread *thread, const struct ring_hit *record)
{
	struct process *process = thread->process;
	const struct probe *probe = probe_of(thread, record);

	if (thread->held_since && probe && !(probe->roles & VITAL_ROLES))
		process->recording->tally->held_ns += record->head.time - thread->held_since;
	if (thread->held_since)
		process->recording->cost.waited_ns += record->head.time - thread->held_since;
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
	if ((probe->roles & ROLE_TAIL) && hit.callee.actual == owner)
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

static void on_hold(struct thread *thread, const struct ring_hit *record)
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

static void on_switch_wanted(struct thread *thread, const struct ring_head *head)
{
	struct recording *recording = thread->process->recording;

	scheduling_visit_cpu(head->cpu);
	uint64_t waited_ns = MIN(now_ns() - head->time, MAX_BILLED_HOLD_NS);

	recording->cost.waited_ns += waited_ns;
	governor_charge_growth(recording, waited_ns);
}

static void on_loss(struct thread *thread, const struct ring_loss *record)
{
	if (thread->snapshot.pending)
		return;
	thread->process->recording->tally->lost_hits += record->hits;
	shadow_stack_lose(thread->stack, record->head.time, record->calls, record->dead_below);
}

static void end_thread(struct thread *thread, const struct ring_head *head, bool leave_open)
{
	thread_switch_in(thread, head);
	if (leave_open)
		shadow_stack_finish(thread->stack, head->time);
	else
		shadow_stack_unwind(thread->stack, head->time);
	thread_free(thread);
}

/* The end of whatever had this id before was lost, or an exec ended it. */
static void end_process(struct recording *recording, int pid, const struct ring_head *head)
{
	g_autoptr(GList) threads = g_hash_table_contains(recording->processes, KEY(pid))
					   ? g_hash_table_get_values(recording->threads)
					   : NULL;

	for (GList *item = threads; item; item = item->next) {
		if (((struct thread *)item->data)->process->pid == pid)
			end_thread(item->data, head, false);
	}
}

static void on_adopt(struct recording *recording, const struct ring_task *record)
{
	struct process *process = g_hash_table_lookup(recording->processes, KEY(record->pid));

	if (!process)
		process = process_new(recording, record->pid);
	struct thread *thread = thread_new(process, record);

	/* A launched command is of interest from its exec on. */
	if (recording->launch)
		return;
	if (!process->session)
		process_begin(process, record->head.time, NULL);
	thread_declare(thread);
	if (!recording->plan->is_empty || recording->options->sampling.off_cpu)
		snapshot_want(thread);
}

/* Returns the new address space's thread. */
static struct thread *begin_process(struct recording *recording, const struct ring_task *record,
				    const struct process *parent, bool is_held)
{
	struct process *process = process_new(recording, record->pid);
	struct thread *thread = thread_new(process, record);

	process_begin(process, record->head.time, parent);
	thread_declare(thread);
	process_catch_up(process, G_MAXUINT);
	if (is_held) {
		recording->cost.waited_ns += now_ns() - record->head.time;
	} else if (!recording->plan->is_empty) {
		process_close_gap(process);
		snapshot_want(thread);
		tally_note(
			recording->tally,
			"a new process ran before its probes were in place, so its first calls are missing");
	}
	return thread;
}

static void begin_thread(struct process *process, const struct ring_task *record)
{
	uint64_t armed_at = process->recording->armed_at;
	struct thread *thread = thread_new(process, record);

	thread_declare(thread);
	/* It started while the probes were being placed, so its first calls were not sent. */
	if (!process->recording->plan->is_empty && (!armed_at || record->head.time < armed_at))
		snapshot_want(thread);
}

static void on_fork(struct recording *recording, const struct ring_task *record)
{
	struct thread *parent = find_thread(recording, record->former_tid);
	struct thread *earlier = find_thread(recording, record->head.tid);

	if (record->head.tid != record->pid) {
		if (parent && parent->process->session && !earlier)
			begin_thread(parent->process, record);
		return;
	}
	bool is_held = parent && !parent->snapshot.pending &&
		       launch_is_watching(recording->launch, parent->tid);

	end_process(recording, record->pid, &record->head);
	struct thread *child =
		begin_process(recording, record, parent ? parent->process : NULL, is_held);

	if (!is_held)
		return;
	ARRAY_FOREACH (const struct frame, frame, shadow_stack_frames(parent->stack))
		shadow_stack_inherit(child->stack, record->head.time, frame);
}

static void on_exec(struct recording *recording, const struct ring_task *record)
{
	end_process(recording, record->pid, &record->head);
	begin_process(recording, record, NULL,
		      launch_is_watching(recording->launch, record->former_tid));
}

static void on_thread_exit(struct thread *thread, const struct ring_head *head)
{
	struct process *process = thread->process;
	bool process_ends = tracer_features(process->recording->tracer)->btf
				    ? head->flags & RING_GROUP_EXIT
				    : !live_thread_besides(process->pid, thread->tid);

	if (!process_ends && links_outlive_thread(process->links, thread->tid))
		tally_note(
			process->recording->tally,
			"the probes of process %d went with an exiting thread and were placed again; the calls in between are missing",
			process->pid);
	/* The kernel finds a process's memory through its main thread. */
	process->cannot_grow |= thread->tid == process->pid && !process_ends &&
				!tracer_single_probes(process->recording->tracer);
	if (thread->output) {
		thread_switch_in(thread, head);
		writer_thread_exit(thread->output, head->cpu, head->time);
	}
	if (process->thread_count == 1)
		flight_recorder_process_ended(process->recording->flight, process->pid,
					      ((const struct ring_task *)head)->former_tid,
					      head->time);
	end_thread(thread, head, process_ends);
}

static void dispatch(struct thread *thread, const struct ring_head *record)
{
	switch (record->kind) {
	case RING_HIT:
		return on_hit(thread, (const void *)record);
	case RING_HOLD:
		if (record->flags & RING_WANTS_SWITCH)
			return on_switch_wanted(thread, record);
		return on_hold(thread, (const void *)record);
	case RING_VALUE:
		return details_add_value(thread, (const void *)record);
	case RING_USDT:
		return usdt_hit(thread, (const void *)record);
	case RING_LOSS:
		return on_loss(thread, (const void *)record);
	case RING_SWITCH_OUT:
		return thread_switch_out(thread, record);
	case RING_SWITCH_IN:
		return thread_switch_in(thread, record);
	case RING_WAKEUP:
		return thread_wake(thread, (const void *)record);
	case RING_RENAME:
		return thread_rename(thread, (const void *)record);
	case RING_EXIT:
		return on_thread_exit(thread, record);
	case RING_STACK_PAGE:
		return snapshot_add_page(thread, (const void *)record);
	case RING_SNAPSHOT:
		return snapshot_finish(thread, (const void *)record);
	default:
		return;
	}
}

static void handle(void *context, const struct ring_head *record)
{
	struct recording *recording = context;
	struct thread *thread = find_thread(recording, record->tid);

	sampling_observe(recording->sampling, record);
	if (record->kind == RING_ADOPT)
		on_adopt(recording, (const void *)record);
	else if (record->kind == RING_FORK)
		on_fork(recording, (const void *)record);
	else if (record->kind == RING_EXEC)
		on_exec(recording, (const void *)record);
	else if (thread)
		dispatch(thread, record);
	if (record->kind == RING_HOLD && thread)
		links_answer(thread->process->links, ((const struct ring_hold *)record)->ticket);
	else if (record->kind == RING_HOLD)
		tracer_answer(recording->tracer, ((const struct ring_hold *)record)->ticket);
}

/* Returns whether some are still postponed. */
static bool place_postponed(struct recording *recording)
{
	bool remain = false;

	VALUES_FOREACH (struct process, process, recording->processes) {
		if (links_have_postponed(process->links))
			recording_fail(recording, links_place_postponed(process->links));
		remain |= links_have_postponed(process->links);
	}
	return remain;
}

bool events_drain(struct recording *recording)
{
	for (;; g_usleep(POSTPONED_RETRY_US)) {
		bool more = tracer_drain(recording->tracer, handle, recording);

		if (!place_postponed(recording))
			return more;
	}
}

void events_collect_unsent_losses(struct recording *recording)
{
	tracer_unsent_losses(recording->tracer, handle, recording);
}
