#include "user/record/collect/lifecycle.h"

#include "user/base/clock.h"
#include "user/plan/handlers.h"
#include "user/proc/proc.h"
#include "user/record/collect/goroutines.h"
#include "user/record/collect/idle_time.h"
#include "user/record/collect/kernel_calls.h"
#include "user/record/collect/named_events.h"
#include "user/record/kernel/closer.h"

/* Signals 32 and 33 are the C library's own. */
#define LIBRARY_SIGNALS (UINT64_C(3) << 31)
#define GAP_EVENT "bputrace:suspended"

static struct thread *add_thread(struct collector *collector, struct process *process,
				 const struct ring_task *record)
{
	struct thread *thread = thread_new(process, record, &collector->sink.filters);

	thread->sink = &collector->sink;
	return thread;
}

static void remove_thread(struct collector *collector, struct thread *thread, uint64_t time,
			  bool leave_open)
{
	named_events_end_thread(thread, time);
	goroutines_end_thread(thread, time, leave_open);
	(leave_open ? shadow_stack_finish : shadow_stack_unwind)(thread->stack, time);
	WATCH(collector->sink.watcher, thread_end, thread->tid);
	stack_dump_cancel(&collector->dumps, thread);
	thread_free(thread);
}

/* Ends the earlier process with this id, if any: its exit record was lost, or it made an exec. */
static void end_process(struct collector *collector, int pid, const struct ring_head *head)
{
	if (!g_hash_table_contains(collector->tasks.processes, KEY(pid)))
		return;
	g_autoptr(GList) threads = g_hash_table_get_values(collector->tasks.threads);

	for (GList *item = threads; item; item = item->next) {
		struct thread *thread = item->data;

		if (thread->process->pid != pid)
			continue;
		thread_end_wait(thread, head->time);
		thread_switch_in(thread, head);
		remove_thread(collector, thread, head->time, false);
	}
}

/* Without BTF, the addresses of the installed signal handlers cannot be read from the kernel. */
static void note_unseen_handlers(const struct collector *collector, int pid)
{
	if (tracer_features(collector->tracer)->btf ||
	    !plan_wants_signal_handlers(collector->tasks.plan))
		return;
	g_autofree char *caught = proc_status_field(pid, "SigCgt");

	if (g_ascii_strtoull(caught, NULL, 16) & ~LIBRARY_SIGNALS)
		outcome_note(
			collector->tasks.outcome,
			"without BTF, calls to the signal handlers that were installed before the attach are missing; give each an -F");
}

void lifecycle_adopt(struct collector *collector, const struct ring_task *record)
{
	struct tasks *tasks = &collector->tasks;
	struct process *process = g_hash_table_lookup(tasks->processes, KEY(record->pid))
					  ?: process_new(tasks, record->pid);
	struct thread *thread = add_thread(collector, process, record);

	/* A launched command is traced only from its exec on. */
	if (collector->launch)
		return;
	if (!process->session) {
		process_begin(process, record->head.time, NULL);
		SOURCES_CALL(tasks->sources, begin_process, process, false);
		note_unseen_handlers(collector, process->pid);
	}
	thread_declare(thread, record);
	if (collector->wants_live_stacks)
		stack_dump_want(&collector->dumps, thread);
}

/* The new process did not wait for its probes, so it is treated as if it had been attached to. */
static void begin_late(struct collector *collector, struct thread *thread, uint32_t ticket)
{
	const struct tasks *tasks = &collector->tasks;

	if (collector->sink.filters.finished)
		return;
	if (wait_flags(collector->waits, ticket) & WAIT_PRIVILEGED)
		outcome_note(
			tasks->outcome,
			"not traced from its start, if at all: %s, so that it could keep its setuid, setgid or capabilities; run bputrace with sudo, or grant CAP_SYS_PTRACE",
			thread->name);
	else if (!tasks->plan->is_empty)
		outcome_note(
			tasks->outcome,
			"a new process ran before its probes were in place, so its first calls are missing");
	if (tasks->plan->is_empty)
		return;
	process_reload_modules(thread->process);
	process_place(thread->process, G_MAXUINT);
	stack_dump_want(&collector->dumps, thread);
}

/* `parent` is the thread that forked it, or NULL. The process waits until `ticket` is answered. */
static void begin_process(struct collector *collector, const struct ring_task *record,
			  const struct thread *parent, uint32_t ticket)
{
	uint64_t start = now_ns();

	wait_take_up(collector->waits, ticket);
	struct process *process = process_new(&collector->tasks, record->pid);
	struct thread *thread = add_thread(collector, process, record);

	process_begin(process, record->head.time, parent ? parent->process : NULL);
	thread_declare(thread, record);
	SOURCES_CALL(collector->tasks.sources, begin_process, process, true);
	process_place(process, G_MAXUINT);
	/* No process can fork while a probe is being placed. A launched one waits, which is
	 * counted. */
	if (!collector->launch && !collector->tasks.plan->is_empty)
		collector->tasks.outcome->following_ns += now_ns() - start;
	if (!wait_answer(collector->waits, ticket) || (parent && thread_awaits_stack(parent)))
		return begin_late(collector, thread, ticket);
	if (!parent)
		return;
	ARRAY_FOREACH (const struct frame, frame, shadow_stack_frames(parent->stack)) {
		if (!frame->is_js)
			shadow_stack_inherit(thread->stack, record->head.time, frame);
	}
}

void lifecycle_begin_thread(struct collector *collector, struct process *process,
			    const struct ring_task *record)
{
	struct thread *thread = add_thread(collector, process, record);

	thread_declare(thread, record);
	/* It started while the probes were being placed, so its first calls were not sent. */
	if (!collector->tasks.plan->is_empty &&
	    (!collector->armed_at || record->head.time < collector->armed_at))
		stack_dump_want(&collector->dumps, thread);
}

void lifecycle_fork(struct collector *collector, const struct ring_task *record)
{
	struct thread *parent = thread_find(&collector->tasks, record->parent_tid);
	struct thread *earlier = thread_find(&collector->tasks, record->head.tid);

	if (parent)
		parent->is_spawning = false;
	if (record->head.tid == record->pid) {
		end_process(collector, record->pid, &record->head);
		return begin_process(collector, record, parent, record->ticket);
	}
	wait_answer(collector->waits, record->ticket);
	if (parent && parent->process->session && !earlier)
		lifecycle_begin_thread(collector, parent->process, record);
}

void lifecycle_exec(struct collector *collector, const struct ring_task *record)
{
	struct process *process = g_hash_table_lookup(collector->tasks.processes, KEY(record->pid));
	struct thread *caller = thread_find(&collector->tasks, record->former_tid);

	/* A reader needs the old session's symbols for the result, and the new one starts now. */
	if (caller)
		kernel_call_leave(caller,
				  &(struct ring_head){ .cpu = record->head.cpu,
						       .time = record->head.time - 1 },
				  &(long){ 0 });
	if (process)
		SOURCES_CALL(collector->tasks.sources, exec, process,
			     record->former_tid == record->pid);
	end_process(collector, record->pid, &record->head);
	begin_process(collector, record, NULL,
		      record->ticket || !collector->launch ? record->ticket
							   : launch_take_ticket(collector->launch));
}

void lifecycle_exit(struct collector *collector, struct thread *thread,
		    const struct ring_task *record)
{
	const struct ring_head *head = &record->head;
	struct process *process = thread->process;
	bool process_ends = tracer_features(collector->tracer)->btf
				    ? head->flags & RING_GROUP_EXIT
				    : !live_thread_besides(process->pid, thread->tid);

	if (!process_ends)
		SOURCES_CALL(collector->tasks.sources, lose_thread, thread);
	thread_end_wait(thread, head->time);
	thread_switch_in(thread, head);
	kernel_call_leave(thread, head, NULL);
	thread_exit(thread, head);
	if (process->thread_count == 1)
		goroutines_exit(process, head);
	if (process->thread_count == 1)
		flight_recorder_process_ended(collector->sink.flight, process->pid,
					      head->flags & RING_GROUP_EXIT ? record->wait_status
									    : STATUS_UNKNOWN,
					      head->time);
	remove_thread(collector, thread, head->time, process_ends);
}

static void mark_gap(struct thread *thread, uint64_t time, enum event_phase phase)
{
	if (thread->output && thread->tid == thread->process->pid)
		named_event_write(thread, time,
				  &(struct named_event){ .phase = phase, .name = GAP_EVENT });
}

void lifecycle_arm(struct collector *collector)
{
	collector->armed_at = tracer_arm(collector->tracer);
	sampling_arm(collector->sink.sampling, collector->armed_at);
}

void lifecycle_suspend(struct collector *collector)
{
	uint64_t time = now_ns();

	collector->armed_at = 0;
	sampling_pause(collector->sink.sampling, true, time);
	outcome_note(
		collector->tasks.outcome,
		"bputrace was suspended, and took its probes out; what happened during " GAP_EVENT
		" is missing");
	VALUES_FOREACH (struct thread, thread, collector->tasks.threads) {
		stack_dump_cancel(&collector->dumps, thread);
		thread_end_wait(thread, time);
		thread_switch_in(thread,
				 &(struct ring_head){ .cpu = thread->start.cpu, .time = time });
		named_events_lose(thread, time);
		shadow_stack_mark(thread->stack, MARK_CHILDREN_UNSEEN | MARK_END_UNSEEN);
		shadow_stack_unwind(thread->stack, time);
		mark_gap(thread, time, EVENT_PHASE_BEGIN);
	}
	goroutines_lose(&collector->tasks, time);
	VALUES_FOREACH (struct process, process, collector->tasks.processes)
		SOURCES_CALL(collector->tasks.sources, remove, process, false);
	close_wait();
}

void lifecycle_resume(struct collector *collector)
{
	sampling_pause(collector->sink.sampling, false, collector->armed_at);
	VALUES_FOREACH (struct thread, thread, collector->tasks.threads) {
		mark_gap(thread, collector->armed_at, EVENT_PHASE_END);
		stack_dump_cancel(&collector->dumps, thread);
		if (collector->wants_live_stacks)
			stack_dump_want(&collector->dumps, thread);
	}
}

void lifecycle_finish(struct collector *collector, uint64_t end)
{
	g_autoptr(GList) threads = g_hash_table_get_values(collector->tasks.threads);

	for (GList *item = threads; item; item = item->next)
		remove_thread(collector, item->data, end, true);
}
