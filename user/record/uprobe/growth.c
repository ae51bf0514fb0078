#include "user/record/uprobe/growth.h"

#include <tracer.skel.h>

#include "user/plan/ahead.h"
#include "user/plan/growth.h"
#include "user/record/collect/hits.h"
#include "user/record/collect/idle_time.h"
#include "user/record/kernel/scheduling.h"
#include "user/record/uprobe/copied_code.h"
#include "user/record/uprobe/loads.h"
#include "user/record/uprobe/placement.h"
#include "user/record/uprobe/planned_addresses.h"
#include "user/record/uprobe/probe_rows.h"

/* Placing these takes about as long as a few waits. */
#define PROBES_AHEAD_OF_A_WAIT 128
/* A request that lay in the ring for longer did not keep its thread waiting that long. */
#define MAX_BILLED_HOLD_NS (5 * NS_PER_MS)

/* Places what was just planned, and what is likely to be needed next. Returns whether it did. */
static bool place_growth(struct probed_process *probed)
{
	const struct source *source = &probed->uprobes->source;
	g_autoptr(GArray) replayed = planned_replay_waits(probed);

	/* An attached thread cannot wait for more, and single probes are slow to remove. */
	if (source->is_launched && !tracer_single_probes(source->tracer))
		plan_grow_beneath_changes(source->plan, PROBES_AHEAD_OF_A_WAIT);
	unsigned placed = process_place(probed->process, G_MAXUINT);

	planned_add_replayed(probed, replayed);
	if (source->plan->full)
		outcome_note(
			source->outcome,
			"the plan reached its limit of %u probes and stopped growing; lower -D",
			source->plan->capacity);
	return placed;
}

void growth_begin_process(struct source *source, struct process *process, bool is_new)
{
	struct probed_process *probed = probed_process_of(source, process);

	if (!process->tasks->plan->is_empty)
		copied_code_avoid(probed);
	if (!is_new)
		return;
	placement_take_kept_links(probed);
	place_growth(probed);
}

static void add_planned_return(void *probed, const struct probe *entry, uint64_t return_address)
{
	planned_add(probed, entry, 0, return_address);
}

void growth_plan_ahead(struct source *source, struct process *process)
{
	plan_watch_known_callers(process->tasks->plan, process->code, add_planned_return,
				 probed_process_of(source, process));
	plan_grow_ahead(process->tasks->plan, process->code, GROW_AHEAD_BUDGET);
}

/*
 * A parked thread has left BPF, so it cannot read its hit again. It therefore spins until the
 * probe's row is final, which takes no link. If the row then asks for more than the thread has
 * read, the thread is answered, reads that and waits again. Otherwise the keeper may park it.
 * Returns whether the thread is about to wait again.
 */
static bool finish_row(struct uprobe_source *uprobes, const struct probe *probe,
		       const struct ring_hold *hold)
{
	struct waits *waits = uprobes->source.waits;

	if (!uprobes->source.is_launched || (wait_flags(waits, hold->ticket) & WAIT_PARKABLE))
		return false;
	probe_rows_add_gains(uprobes, probe);
	if (probe->spec.flags & ~hold->probe_flags)
		return wait_answer(waits, hold->ticket) && !(hold->probe_flags & PROBE_HOLD_ALWAYS);
	wait_change(waits, hold->ticket, WAIT_PARKABLE, WAIT_REPORTED, WAIT_PARKABLE);
	return false;
}

/* Returns whether probes had to be placed. */
static bool grow(struct probed_process *probed, struct probe *probe, const struct ring_hold *hold)
{
	struct process *process = probed->process;
	const struct ring_hit *hit = &hold->hit;

	/* Without BTF the next thread to wait may not yield its CPU, so no CPU is given up. */
	if (probed->uprobes->source.bpf->rodata->has_btf)
		scheduling_avoid_cpu(hit->head.cpu);
	if (probe->roles & ROLE_LOADER)
		process_reload_modules(process);
	if (probe->roles & ROLE_TEXT_COPY)
		copied_code_clear(probed, probe->owner);
	plan_grow(process->tasks->plan, process->code, probe, hit->target, hit->return_address);
	/* Code is patched more freely while its thread is known to wait. */
	if (finish_row(probed->uprobes, probe, hold))
		return false;
	bool placed = place_growth(probed);

	planned_add_wait(probed, probe, hit->target, hit->return_address);
	return placed;
}

void growth_handle(struct source *source, struct thread *thread, const struct ring_head *head)
{
	if (head->kind == RING_CAPTURE) {
		loads_add_capture((struct uprobe_source *)source, (const void *)head);
		thread->capture_ns = ((const struct ring_capture *)head)->ns;
	}
	if ((head->kind == RING_COUNTERS || head->kind == RING_WATCH) && !head->flags)
		loads_add_reading((struct uprobe_source *)source, thread, (const void *)head);
	if (head->kind != RING_HOLD)
		return;
	const struct ring_hold *hold = (const void *)head;
	struct probe *probe = head->flags & RING_WANTS_ROOM ? NULL : hits_probe(thread, &hold->hit);
	bool wants_growth = probe && !(head->flags & RING_WANTS_SWITCH), grew = false;

	wait_take_up(source->waits, hold->ticket);
	thread_end_wait(thread, head->time);
	if (wants_growth)
		hits_hold(thread, probe, &hold->hit);
	thread_begin_wait(thread, head->time);
	if (wants_growth)
		grew = grow(probed_process_of(source, thread->process), probe, hold);
	else if (head->flags & RING_WANTS_SWITCH)
		scheduling_visit_cpu(head->cpu);
	bool in_time = wait_answer(source->waits, hold->ticket);

	thread->answer_was_late = wants_growth && !in_time;
	if (grew && !in_time && (probe->roles & ROLE_LOADER)) {
		shadow_stack_mark(thread->stack, MARK_CHILDREN_UNSEEN);
		outcome_note(
			source->outcome,
			"a library was in use before its probes were in place, so its first calls may be missing");
	}
	uint64_t now = now_ns(), waited_ns = MIN(now - head->time, MAX_BILLED_HOLD_NS);

	if (probe && (probe->roles & ROLE_LOADER))
		loads_add_wait((struct uprobe_source *)source, probe, waited_ns);
	if (!probe || (probe->roles & VITAL_ROLES))
		return;
	governor_charge_growth(source->governor, now, waited_ns);
	source->bpf->bss->growth_pause = governor_growth(source->governor, now);
}
