#include "user/record/task/thread.h"

#include "user/events/events.h"
#include "user/record/outcome/outcome.h"

struct thread *thread_new(struct process *process, const struct ring_task *record,
			  struct filter_state *filters)
{
	struct thread *thread = g_new0(struct thread, 1);

	thread->process = process;
	thread->tid = record->head.tid;
	thread->start = record->head;
	g_strlcpy(thread->name, record->name, sizeof(thread->name));
	thread->filter = call_filter_new(filters, thread);
	thread->stack = shadow_stack_new(thread->filter, process->suspended);
	thread->stack_dump.timer_fd = -1;
	process->thread_count++;
	g_hash_table_insert(process->tasks->threads, KEY(thread->tid), thread);
	process->tasks->last_found = thread;
	return thread;
}

void thread_free(struct thread *thread)
{
	struct process *process = thread->process;

	SOURCES_CALL(process->tasks->sources, end_thread, thread);
	g_hash_table_remove(process->tasks->threads, KEY(thread->tid));
	process->tasks->last_found = NULL;
	shadow_stack_free(thread->stack);
	call_filter_free(thread->filter);
	g_clear_pointer(&thread->open_spans, g_array_unref);
	g_clear_pointer(&thread->values.readings, g_array_unref);
	g_clear_pointer(&thread->open_counters, g_array_unref);
	g_free(thread->counters);
	g_free(thread->watch);
	g_free(thread);
	if (--process->thread_count == 0)
		process_free(process);
}

struct thread *thread_find(struct tasks *tasks, int tid)
{
	if (!tasks->last_found || tasks->last_found->tid != tid)
		tasks->last_found = g_hash_table_lookup(tasks->threads, KEY(tid));
	return tasks->last_found;
}

/* Counts the event if -E named it. */
static bool is_asked_for(const struct thread *thread, enum linux_event event)
{
	const struct tasks *tasks = thread->process->tasks;
	bool is_named = tasks->linux_events & event;

	tasks->outcome->events += is_named;
	return is_named;
}

static void write_birth(const struct thread *thread, const struct ring_task *origin)
{
	const struct thread *parent =
		g_hash_table_lookup(thread->process->tasks->threads, KEY(origin->parent_tid));
	struct task_birth birth = { parent ? parent->process->pid : 0, origin->parent_tid };

	writer_thread_birth(thread->output, thread->start.cpu, thread->start.time, birth,
			    is_asked_for(thread, LINUX_TASK_NEW));
}

void thread_declare(struct thread *thread, const struct ring_task *origin)
{
	struct process *process = thread->process;

	thread->output = writer_add_thread(process->tasks->writer, thread->start.time, process->pid,
					   thread->tid);
	if (origin->head.kind == RING_FORK)
		write_birth(thread, origin);
	writer_thread_name(thread->output, thread->start.cpu, thread->start.time, thread->name);
}

void thread_rename(struct thread *thread, const struct ring_task *record)
{
	g_strlcpy(thread->name, record->name, sizeof(thread->name));
	if (thread->output)
		writer_thread_rename(thread->output, record->head.cpu, record->head.time,
				     thread->name, is_asked_for(thread, LINUX_TASK_NAME));
}

void thread_exit(struct thread *thread, const struct ring_head *head)
{
	if (thread->output)
		writer_thread_exit(thread->output, head->cpu, head->time,
				   is_asked_for(thread, LINUX_TASK_EXIT));
}
