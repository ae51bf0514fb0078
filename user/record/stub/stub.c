#include "user/record/stub/stub.h"

#include <tracer.skel.h>

#include "schema/kernel_calls.h"
#include "user/record/collect/hits.h"
#include "user/record/stub/idleness.h"
#include "user/record/stub/patching.h"
#include "user/record/stub/plain_runs.h"
#include "user/record/stub/ring_writers.h"
#include "user/record/stub/rows.h"
#include "user/record/stub/spaces.h"

static struct error *open_source(struct source *source)
{
	struct stub_source *stubs = (struct stub_source *)source;

	stubs->families = g_ptr_array_new();
	stubs->silent_rows = g_ptr_array_new();
	stubs->writers = table_new(g_free);
	stubs->readers = g_ptr_array_new();
	stubs->is_on = source->costs->stub_ns;
	if (!stubs->is_on)
		return NULL;
	tick_clock_update(&stubs->clock);
	stubs->plain_runs = plain_runs_new(source->plan, &stubs->clock);
	return NULL;
}

static void close_source(struct source *source)
{
	struct stub_source *stubs = (struct stub_source *)source;

	g_ptr_array_unref(stubs->families);
	g_ptr_array_unref(stubs->silent_rows);
	g_hash_table_unref(stubs->writers);
	g_ptr_array_unref(stubs->readers);
	g_free(stubs->plain_runs);
}

/* A module that was patched while its process waited has never run without its entry probes. */
static void publish(struct source *source)
{
	struct stub_source *stubs = (struct stub_source *)source;
	const struct stubbed_process *held = stubbed_process_of(stubs, stubs->held.pid);

	rows_publish(source);
	plain_runs_note_change(stubs->plain_runs);
	if (!held || stubs->held.stack_pointer || stubs->birth.head.kind != RING_EXEC ||
	    !process_is_held(stubs, held->process))
		return;
	POINTERS_FOREACH (struct patched_module, module, held->space->modules)
		module->was_idle = true;
}

static void remap(struct source *source, struct process *process, bool lost, bool gained)
{
	if (lost)
		plain_runs_forget(((struct stub_source *)source)->plain_runs);
	spaces_remap(source, process, lost, gained);
}

static void note_hold(struct stub_source *stubs, const struct ring_hold *hold)
{
	const struct ring_hit *hit = &hold->hit;
	const struct thread *thread = thread_find(stubs->tasks, hit->head.tid);
	const struct probe *probe = thread && hit->stack_pointer ? hits_probe(thread, hit) : NULL;

	if (probe)
		stubs->held =
			(struct held_thread){ thread->process->pid, hold->ticket,
					      hit->stack_pointer, probe->roles & ROLE_LOADER };
}

/* Before these, BPF says exactly how much of the thread's own ring came first. */
static bool is_part_of_hit(const struct ring_head *record)
{
	return record->kind == RING_HIT || record->kind == RING_HOLD ||
	       record->kind == RING_SYSCALL || record->kind == RING_SYSCALL_RETURN ||
	       record->kind == RING_PAGE_FAULT ||
	       (record->kind == RING_STUB && record->flags != TRAP_FOR_RING);
}

static void read_before(struct source *source, const struct ring_head *record)
{
	struct stub_source *stubs = (struct stub_source *)source;
	const struct ring_task *task = (const void *)record;

	if (record->kind == RING_FORK || record->kind == RING_EXEC)
		stubs->birth = *task;
	if (!stubs->tasks)
		return;
	struct ring_reader *own = ring_writers_reader(stubs, record->tid);
	uint64_t time = MIN(record->time, tracer_armed_until(source->tracer));
	/* With one ring, its position says it all. */
	bool is_exact = own && is_part_of_hit(record);

	if (stubs->readers->len > is_exact)
		rings_read_until(stubs, time, is_exact ? own : NULL);
	if (record->kind == RING_STUB)
		ring_writers_handle(stubs, (const void *)record);
	else if (record->kind == RING_EXIT && own && own->is_spoiled)
		ring_read_to(stubs, own, own->ring->head, time);
	else if (record->kind == RING_HOLD)
		note_hold(stubs, (const void *)record);
	else if (record->kind == RING_FORK && (record->flags & RING_SHARES_TLS))
		ring_writers_share(stubs, task);
	else if (record->kind == RING_FORK && !(record->flags & RING_SHARES_MEMORY))
		ring_writers_fork(stubs, task);
}

static bool read_rest(struct source *source)
{
	struct stub_source *stubs = (struct stub_source *)source;
	uint64_t time = tracer_drained_until(source->tracer);
	uint64_t end = tracer_armed_until(source->tracer);

	if (!stubs->is_on)
		return false;
	tick_clock_update(&stubs->clock);
	rings_read_until(stubs, MIN(time, end), NULL);
	return time < end && rings_are_filling(stubs);
}

static bool owns_code(struct source *source, const struct process *process, uint64_t address)
{
	const struct stubbed_process *stubbed =
		stubbed_process_of((struct stub_source *)source, process->pid);

	if (!stubbed)
		return false;
	POINTERS_FOREACH (const struct patched_module, module, stubbed->space->modules) {
		if (patched_code_is_island(&module->code, address - module->bias))
			return true;
	}
	return false;
}

const struct source_ops stub_source_ops = {
	.size = sizeof(struct stub_source),
	.open = open_source,
	.close = close_source,
	.begin_process = spaces_begin_process,
	.place = patching_place,
	.publish = publish,
	.set_planned = rows_set_planned,
	.remap = remap,
	.end_thread = ring_writers_end_thread,
	.remove = spaces_remove,
	.read_before = read_before,
	.read_rest = read_rest,
	.owns_code = owns_code,
};
