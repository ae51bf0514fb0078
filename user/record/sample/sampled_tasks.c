#include "user/record/sample/sampled_tasks.h"

#include "user/base/clock.h"
#include "user/proc/proc.h"

#define MAX_THREAD_LISTINGS 4
/*
 * Inherited perf events would make each new thread several times dearer. So the default sampler
 * gives a thread events of its own, once it has lived this long.
 */
#define MIN_THREAD_AGE_NS (50 * NS_PER_MS)

/* `lag_ns` is added to the clock's period. */
static struct error *follow_from_start(struct sampling *sampling, int tid, unsigned lag_ns)
{
	struct clock_request request = { .tid = tid,
					 .reports_changes = true,
					 .is_inherited = true,
					 .from_exec = sampling->setup.command_pid };

	if (sampling_is_on(sampling->options) && !uses_tick(sampling))
		request.period_ns = sampling->collector.period_ns + lag_ns;
	return clocks_follow(sampling->clocks, &request);
}

/*
 * A thread that starts meanwhile may or may not have inherited a clock, so it gets one anyway. Each
 * listing's clocks are a nanosecond slower, which lets the collector keep to one.
 */
static struct error *follow_threads(struct sampling *sampling, int pid, GHashTable *seen)
{
	for (unsigned listing = 0; listing < MAX_THREAD_LISTINGS; listing++) {
		g_autoptr(GArray) tids = live_threads_of(pid);
		unsigned seen_before = g_hash_table_size(seen);

		ARRAY_FOREACH (const int, tid, tids) {
			if (g_hash_table_add(seen, KEY(*tid)))
				TRY(follow_from_start(sampling, *tid, listing));
		}
		if (g_hash_table_size(seen) == seen_before)
			break;
	}
	return NULL;
}

static void note_unreadable(const struct sampling *sampling, struct error *err)
{
	if (err)
		outcome_note(sampling->setup.outcome, "samples have no names: %s", error_text(err));
	error_free(err);
}

void sampled_tasks_apply_changes(struct sampling *sampling, uint64_t time)
{
	for (const struct mapping_change *change;
	     sampling->clocks && (change = clocks_next_change(sampling->clocks, time));) {
		struct sampled_thread *thread = find_thread(sampling, change->pid);

		if (change->kind == MAPPING_CHANGES_LOST)
			outcome_note(
				sampling->setup.outcome,
				"some mappings of code were lost, so samples may lack names or have stale ones");
		note_unreadable(sampling, sampled_code_change(sampling->code, change));
		if (thread && change->kind == MAPPINGS_REPLACED)
			sampled_thread_begin_exec(thread);
	}
}

/* Returns how many the process then has. */
static unsigned count_threads(struct sampling *sampling, int pid, int change)
{
	unsigned count = (uintptr_t)g_hash_table_lookup(sampling->thread_counts, KEY(pid)) + change;

	if (count)
		g_hash_table_insert(sampling->thread_counts, KEY(pid), KEY(count));
	else
		g_hash_table_remove(sampling->thread_counts, KEY(pid));
	return count;
}

static void remove_thread(struct sampling *sampling, int tid)
{
	const struct sampled_thread *thread = find_thread(sampling, tid);

	if (!thread)
		return;
	if (!count_threads(sampling, sampled_thread_pid(thread), -1))
		sampled_code_end(sampling->code, sampled_thread_pid(thread));
	g_hash_table_remove(sampling->threads, KEY(tid));
}

/* For an adopted thread, a new one, and one that has made an exec. */
static void add_thread(struct sampling *sampling, const struct ring_task *record)
{
	const struct sampled_thread *parent = find_thread(sampling, record->former_tid);
	int parent_pid = parent ? sampled_thread_pid(parent) : 0;
	bool is_new_process = count_threads(sampling, record->pid, 1) == 1;

	if (record->head.kind == RING_EXEC)
		remove_thread(sampling, record->former_tid);
	/* The exit of an earlier thread with this id may have been lost. */
	remove_thread(sampling, record->head.tid);
	g_hash_table_insert(sampling->threads, KEY(record->head.tid),
			    sampled_thread_new(&sampling->collector, record));
	if (!is_new_process)
		return;
	if (follows_all(&sampling->setup) &&
	    (parent_pid || (record->head.kind == RING_ADOPT && sampling->setup.command_pid)))
		sampled_code_fork(sampling->code, record->pid, parent_pid, record->head.time);
	else
		note_unreadable(sampling, sampled_code_attach(sampling->code, record->pid));
}

void sampled_tasks_end(struct sampling *sampling, int tid)
{
	remove_thread(sampling, tid);
	if (!g_hash_table_remove(sampling->unclocked, KEY(tid)) && sampling->clocks)
		clocks_forget(sampling->clocks, tid);
}

void sampled_tasks_begin(struct sampling *sampling, const struct ring_task *record)
{
	sampled_tasks_apply_changes(sampling, record->head.time);
	if (record->head.kind == RING_EXEC && !follows_all(&sampling->setup)) {
		sampled_tasks_end(sampling, record->former_tid);
		sampled_tasks_end(sampling, record->head.tid);
	}
	if (follows_all(&sampling->setup))
		add_thread(sampling, record);
	if (sampling->setup.by_default)
		g_hash_table_insert(sampling->unclocked, KEY(record->head.tid),
				    g_memdup2(record, sizeof(*record)));
}

struct error *sampled_tasks_give_clocks(struct sampling *sampling, uint64_t time)
{
	bool is_new = !follows_all(&sampling->setup);
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, sampling->unclocked);
	for (struct ring_task *task; (task = values_next(&iter));) {
		struct clock_request request = {
			.tid = task->head.tid,
			.period_ns = uses_tick(sampling) ? 0 : sampling->collector.period_ns,
			.reports_changes = is_new
		};

		if (!(task->head.kind == RING_ADOPT && sampling->setup.pids) &&
		    time < task->head.time + MIN_THREAD_AGE_NS)
			continue;
		TRY(clocks_follow(sampling->clocks, &request));
		task->head.kind = RING_FORK;
		if (is_new)
			add_thread(sampling, task);
		g_hash_table_iter_remove(&iter);
	}
	return NULL;
}

struct error *sampled_tasks_follow(struct sampling *sampling)
{
	const struct sampling_setup *setup = &sampling->setup;
	g_autoptr(GHashTable) seen = table_new(NULL);

	if (!follows_all(setup))
		return NULL;
	if (setup->command_pid)
		return follow_from_start(sampling, setup->command_pid, 0);
	ARRAY_FOREACH (const int, pid, setup->pids)
		TRY(follow_threads(sampling, *pid, seen));
	return NULL;
}
