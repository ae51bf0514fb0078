#include "user/record/collect/young_tasks.h"

#include <tracer.skel.h>

#include "user/base/clock.h"
#include "user/proc/proc.h"

#define YOUTH_NS (100 * NS_PER_MS)

void young_tasks_leave(struct collector *collector, bool leaves)
{
	collector->young.are_left = leaves;
	tracer_skeleton(collector->tracer)->bss->tasks_can_wait = leaves;
}

/* A thread of a process that has its probes has missed nothing. */
static void adopt_young(struct collector *collector, const struct ring_task *record)
{
	struct process *process = g_hash_table_lookup(collector->tasks.processes, KEY(record->pid));

	sampling_observe(collector->sink.sampling, &record->head, false);
	if (process && record->head.time > process->adopted_at)
		return lifecycle_begin_thread(collector, process, record);
	lifecycle_adopt(collector, record);
	process = g_hash_table_lookup(collector->tasks.processes, KEY(record->pid));
	process_place(process, G_MAXUINT);
	process->adopted_at = process->adopted_at ?: now_ns();
	outcome_note(
		collector->tasks.outcome,
		"a new process ran before its probes were in place, so its first calls are missing");
}

bool young_tasks_keep(struct collector *collector, const struct ring_head *head)
{
	const struct ring_task *record = (const void *)head;
	GHashTable *tasks = collector->young.tasks;

	collector->tasks.outcome->new_tasks += head->kind == RING_FORK;
	if (G_LIKELY(!collector->young.are_left && !g_hash_table_size(tasks)))
		return false;
	if (head->kind == RING_FORK) {
		if (!collector->young.are_left && !g_hash_table_contains(tasks, KEY(record->pid)))
			return false;
		g_hash_table_insert(tasks, KEY(head->tid), g_memdup2(record, sizeof(*record)));
		return true;
	}
	struct ring_task *young = g_hash_table_lookup(tasks, KEY(head->tid));

	if (head->kind == RING_EXEC && record->former_tid != head->tid &&
	    g_hash_table_remove(tasks, KEY(record->former_tid)) &&
	    !g_hash_table_contains(collector->tasks.processes, KEY(record->pid))) {
		g_hash_table_insert(tasks, KEY(head->tid), g_memdup2(record, sizeof(*record)));
		return true;
	}
	if (!young)
		return false;
	if (head->kind == RING_EXEC || head->kind == RING_RENAME) {
		memcpy(young->name, record->name, sizeof(young->name));
		return true;
	}
	if (head->kind == RING_EXIT)
		collector->tasks.outcome->unprobed_processes += young->pid == head->tid;
	else if (g_hash_table_contains(collector->tasks.processes, KEY(young->pid)))
		adopt_young(collector, young);
	else
		return head->kind != RING_HOLD;
	g_hash_table_remove(tasks, KEY(head->tid));
	return head->kind == RING_EXIT;
}

void young_tasks_adopt_grown(struct collector *collector, uint64_t time)
{
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, collector->young.tasks);
	for (const struct ring_task *record; (record = values_next(&iter));) {
		if (time < record->head.time + YOUTH_NS)
			continue;
		/* Its exit may have been lost. */
		if (thread_status(record->pid, record->head.tid).is_live)
			adopt_young(collector, record);
		g_hash_table_iter_remove(&iter);
	}
}
