#include "user/record/collect/goroutine_tasks.h"

#include <inttypes.h>

/* Each task is several files, and a server may start a goroutine for every request. */
#define MAX_OWN_TASKS 1000
/*
 * Each process has a range of ids above the kernel's, and clear of the tracks that exports make up
 * from 10,000,000 on. A task's id ends with its goroutine's last digits.
 */
#define IDS_PER_PROCESS 1000000
#define FIRST_RANGE 5
#define RANGE_OF_EXPORTS 10
#define RANGE_COUNT 2000
#define OWN_IDS 100000

struct goroutine_tasks {
	struct process *process;
	int first_tid;
	GHashTable *by_tid;
	unsigned shared_count;
	GQueue free; /* of the shared ones, the longest free first */
};

struct goroutine_tasks *goroutine_tasks_new(struct trace_sink *sink, struct process *process)
{
	struct goroutine_tasks *tasks = g_new0(struct goroutine_tasks, 1);
	int range = FIRST_RANGE + sink->go_processes++ % RANGE_COUNT;

	tasks->process = process;
	tasks->first_tid = (range + (range >= RANGE_OF_EXPORTS)) * IDS_PER_PROCESS;
	tasks->by_tid = table_new(g_free);
	return tasks;
}

void goroutine_tasks_free(struct goroutine_tasks *tasks)
{
	g_hash_table_unref(tasks->by_tid);
	g_queue_clear(&tasks->free);
	g_free(tasks);
}

static struct goroutine_task *add_task(struct goroutine_tasks *tasks, int tid, uint64_t owner,
				       const struct ring_head *head)
{
	struct goroutine_task *task = g_new(struct goroutine_task, 1);
	const struct process *process = tasks->process;
	/* Views would list the naming as an event within a call that has the same time. */
	uint64_t time = head->time - 1;
	/* A task's name has room for 15 characters. */
	g_autofree char *name =
		owner ? g_strdup_printf("%s %" PRIu64, owner < OWN_IDS ? "goroutine" : "go", owner)
		      : g_strdup("goroutines");

	*task = (struct goroutine_task){
		tid, writer_add_thread(process->tasks->writer, time, process->pid, tid),
		.owner = owner
	};
	writer_thread_name(task->output, head->cpu, time, name);
	g_hash_table_insert(tasks->by_tid, KEY(tid), task);
	return task;
}

struct goroutine_task *goroutine_tasks_take(struct goroutine_tasks *tasks, uint64_t id,
					    const struct ring_head *head)
{
	int tid = tasks->first_tid + id % OWN_IDS;
	struct goroutine_task *task = g_hash_table_lookup(tasks->by_tid, KEY(tid));

	if (task && task->owner == id)
		return task;
	if (!task && g_hash_table_size(tasks->by_tid) - tasks->shared_count < MAX_OWN_TASKS)
		return add_task(tasks, tid, id, head);
	task = g_queue_peek_head(&tasks->free);
	/* The hits of two threads can arrive out of order. */
	if (task && task->free_since < head->time)
		return g_queue_pop_head(&tasks->free);
	if (!tasks->shared_count)
		outcome_inform(
			tasks->process->tasks->outcome,
			"up to %d goroutines of a process get a task each; the others take turns at the tasks named \"goroutines\"",
			MAX_OWN_TASKS);
	return add_task(tasks, tasks->first_tid + OWN_IDS + tasks->shared_count++, 0, head);
}

void goroutine_tasks_return(struct goroutine_tasks *tasks, struct goroutine_task *task,
			    uint64_t time)
{
	task->free_since = time;
	if (!task->owner)
		g_queue_push_tail(&tasks->free, task);
}
