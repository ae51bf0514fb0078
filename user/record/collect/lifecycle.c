#include "user/record/collect/lifecycle.h"

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/plan/handlers.h"
#include "user/proc/live_threads.h"
#include "user/proc/proc.h"
#include "user/record/collect/process.h"
#include "user/record/collect/stack_dumps.h"
#include "user/record/collect/thread.h"
#include "user/record/collect/wait_time.h"
#include "user/record/uprobe/links.h"

/* Signals 32 and 33 are the C library's own. */
#define LIBRARY_SIGNALS (UINT64_C(3) << 31)

static void end_thread(struct thread *thread, const struct ring_head *head, bool leave_open)
{
	wait_time_end(thread, head->time);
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

/* Without BTF, nothing says where they are. */
static void note_unknown_handlers(const struct process *process)
{
	struct recording *recording = process->recording;

	if (tracer_features(recording->tracer)->btf || !plan_wants_signal_handlers(recording->plan))
		return;
	g_autofree char *caught = proc_status_field(process->pid, "SigCgt");

	if (g_ascii_strtoull(caught, NULL, 16) & ~LIBRARY_SIGNALS)
		outcome_note(
			recording->outcome,
			"without BTF, calls to the signal handlers that were installed before the attach are missing; give each an -F");
}

void lifecycle_adopt(struct recording *recording, const struct ring_task *record)
{
	struct process *process = g_hash_table_lookup(recording->processes, KEY(record->pid));

	if (!process)
		process = process_new(recording, record->pid);
	struct thread *thread = thread_new(process, record);

	/* A launched command is of interest from its exec on. */
	if (recording->launch)
		return;
	if (!process->session) {
		process_begin(process, record->head.time, NULL);
		note_unknown_handlers(process);
	}
	thread_declare(thread);
	if (!recording->plan->is_empty || recording->options->sampling.off_cpu)
		stack_dump_want(thread);
}

void lifecycle_adopt_handler(struct thread *thread, const struct ring_handler *record)
{
	struct recording *recording = thread->process->recording;

	if (!recording->launch && plan_wants_signal_handlers(recording->plan))
		plan_signal_handler(recording->plan, thread->process->map, record->address);
}

static void catch_up_late(struct thread *thread, const struct ring_task *record, uint32_t ticket)
{
	struct recording *recording = thread->process->recording;

	if (wait_flags(recording->waits, ticket) & WAIT_PRIVILEGED)
		outcome_note(
			recording->outcome,
			"not traced from its start, if at all: %s, so that it could keep its setuid, setgid or capabilities; run bputrace with sudo, or grant CAP_SYS_PTRACE",
			record->name);
	else if (!recording->plan->is_empty)
		outcome_note(
			recording->outcome,
			"a new process ran before its probes were in place, so its first calls are missing");
	if (recording->plan->is_empty)
		return;
	process_close_gap(thread->process);
	stack_dump_want(thread);
}

/* `parent` is the thread that forked it, or NULL. It is held until `ticket` is answered. */
static void begin_process(struct recording *recording, const struct ring_task *record,
			  const struct thread *parent, uint32_t ticket, struct kept_links kept)
{
	wait_take_up(recording->waits, ticket);
	struct process *process = process_new(recording, record->pid);
	struct thread *thread = thread_new(process, record);

	process_begin(process, record->head.time, parent ? parent->process : NULL);
	process_take_links(process, kept);
	thread_declare(thread);
	process_prepare(process);
	if (!wait_answer(recording->waits, ticket) || (parent && parent->stack_dump.pending))
		return catch_up_late(thread, record, ticket);
	if (!parent)
		return;
	ARRAY_FOREACH (const struct frame, frame, shadow_stack_frames(parent->stack))
		shadow_stack_inherit(thread->stack, record->head.time, frame);
}

static void begin_thread(struct process *process, const struct ring_task *record)
{
	uint64_t armed_at = process->recording->armed_at;
	struct thread *thread = thread_new(process, record);

	thread_declare(thread);
	/* It started while the probes were being placed, so its first calls were not sent. */
	if (!process->recording->plan->is_empty && (!armed_at || record->head.time < armed_at))
		stack_dump_want(thread);
}

void lifecycle_fork(struct recording *recording, const struct ring_task *record)
{
	struct thread *parent = thread_find(recording, record->parent_tid);
	struct thread *earlier = thread_find(recording, record->head.tid);

	if (parent)
		parent->is_spawning = false;
	if (record->head.tid == record->pid) {
		end_process(recording, record->pid, &record->head);
		return begin_process(recording, record, parent, record->ticket,
				     (struct kept_links){ 0 });
	}
	wait_answer(recording->waits, record->ticket);
	if (parent && parent->process->session && !earlier)
		begin_thread(parent->process, record);
}

static bool is_spawning(const struct process *process)
{
	VALUES_FOREACH (const struct thread, thread, process->recording->threads) {
		if (thread->process == process && thread->is_spawning)
			return true;
	}
	return false;
}

void lifecycle_exec(struct recording *recording, const struct ring_task *record)
{
	struct process *process = g_hash_table_lookup(recording->processes, KEY(record->pid));

	/* Another thread's exec ends the main thread, through which the kernel finds the process.
	 */
	struct kept_links kept = process && record->former_tid == record->pid
					 ? process_keep_links(process)
					 : (struct kept_links){ 0 };

	if (process && process->lapse == LAPSE_UNLESS_EXEC)
		process->lapse = NO_LAPSE;
	end_process(recording, record->pid, &record->head);
	begin_process(recording, record, NULL,
		      record->ticket || !recording->launch ? record->ticket
							   : launch_take_ticket(recording->launch),
		      kept);
}

void lifecycle_exit(struct thread *thread, const struct ring_task *record)
{
	const struct ring_head *head = &record->head;
	struct process *process = thread->process;
	bool process_ends = tracer_features(process->recording->tracer)->btf
				    ? head->flags & RING_GROUP_EXIT
				    : !live_thread_besides(process->pid, thread->tid);

	if (!process_ends && links_outlive_thread(process->links, thread->tid)) {
		process->lapse =
			is_spawning(process) && !process->lapse ? LAPSE_UNLESS_EXEC : LAPSE;
		process_catch_up(process, G_MAXUINT);
	}
	/* The kernel finds a process's memory through its main thread. */
	process->cannot_grow |= thread->tid == process->pid && !process_ends &&
				!tracer_single_probes(process->recording->tracer);
	wait_time_end(thread, head->time);
	if (thread->output) {
		thread_switch_in(thread, head);
		writer_thread_exit(thread->output, head->cpu, head->time);
	}
	if (process->thread_count == 1)
		flight_recorder_process_ended(process->recording->flight, process->pid,
					      head->flags & RING_GROUP_EXIT ? record->wait_status
									    : STATUS_UNKNOWN,
					      head->time);
	end_thread(thread, head, process_ends);
}
