/* Follows traced threads through the scheduler, forks, execs and exits. */
#pragma once

#include "bpf/common.h"
#include "bpf/readings.h"
#include "bpf/turns.h"

/* Returns the task's id in the pid namespace of the tracer, which may run in a container. */
static __always_inline __u32 visible_id(struct task_struct *task)
{
	return id_at_level(BPF_CORE_READ(task, thread_pid), tracer_namespace_level);
}

static __always_inline void send_task(struct ring_task *record, __u8 kind,
				      const struct thread_state *thread)
{
	__u8 flags = record->head.flags;

	record->head = make_head(kind, thread);
	record->head.flags = flags;
	record->pid = thread->pid;
	/* Waking the tracer costs as much as starting a thread, which needs no new probes. */
	bool can_wait =
		kind != RING_ADOPT && !has_keeper && (tasks_can_wait || thread->tid != thread->pid);

	if (!(can_wait && send_bulk(record, sizeof(*record))) &&
	    !send_urgent(record, sizeof(*record)))
		__sync_fetch_and_add(&lost_task_records, 1);
}

static __always_inline void add_thread(__u32 key, struct new_thread thread, __u8 kind,
				       struct ring_task *record)
{
	if (!store_thread(key, thread))
		__sync_fetch_and_add(&lost_task_records, 1);
	else
		send_task(record, kind,
			  &(struct thread_state){ .tid = thread.tid, .pid = thread.pid });
}

/*
 * Without BTF, the tracer has to be in the initial pid namespace, and `task` has to be the current
 * task or its new child.
 */
static __always_inline void add_task(struct task_struct *task, __u8 kind, __u8 flags,
				     __u32 former_tid, __u32 ticket, bool active)
{
	struct task_ids ids = kernel_ids(task);
	struct new_thread thread = { .tid = ids.tid, .pid = ids.pid, .active = active };
	struct ring_task record = { .head.flags = flags,
				    .former_tid = former_tid,
				    .ticket = ticket };

	if (has_btf) {
		thread.tid = visible_id(task);
		thread.pid = visible_id(BPF_CORE_READ(task, group_leader));
		BPF_CORE_READ_STR_INTO(&record.name, task, comm);
	} else {
		bpf_get_current_comm(record.name, sizeof(record.name));
	}
	add_thread(ids.tid, thread, kind, &record);
}

/* Sends any loss record even above ring_limit, since no later hit will send it. */
static __always_inline void remove_thread(struct thread_state *thread, __u32 key)
{
	if (thread->loss.hits && !send_urgent(&thread->loss, sizeof(thread->loss)))
		__sync_fetch_and_add(&lost_task_records, 1);
	thread->loss.hits = 0;
	forget_thread(key);
}

static __always_inline void end_thread(struct thread_state *thread, __u32 key,
				       struct ring_task *record)
{
	struct thread_state last = *thread;

	remove_thread(thread, key);
	send_task(record, RING_EXIT, &last);
}

/* Sends the address of each signal handler that the process has already installed. */
static __always_inline void send_handlers(struct task_struct *task)
{
	const struct thread_state *thread = find_thread(task->pid);
	struct sighand_struct *handlers = BPF_CORE_READ(task, sighand);

	if (!thread || !handlers)
		return;
	struct ring_handler record = { .head = make_head(RING_HANDLER, thread) };
	char *actions = (char *)handlers + bpf_core_field_offset(handlers->action);

	for (__u64 i = 0; i < NSIG; i++) {
		struct k_sigaction *action =
			(void *)(actions + i * bpf_core_type_size(struct k_sigaction));

		record.address = (unsigned long)BPF_CORE_READ(action, sa.sa_handler);
		if (record.address > SIG_IGN && !send_urgent(&record, sizeof(record)))
			__sync_fetch_and_add(&lost_task_records, 1);
	}
}

/* Starts to trace existing threads. The tracer runs it over the threads of one process. */
SEC("iter/task")
int adopt_threads(struct bpf_iter__task *context)
{
	struct task_struct *tracer = bpf_get_current_task_btf();
	struct task_struct *task = context->task;

	tracer_pid = tracer->tgid;
	tracer_namespace_level = tracer->thread_pid->level;
	if (task && !(task->flags & (PF_EXITING | PF_IO_WORKER)) && !find_thread(task->pid)) {
		bool is_first = command_kernel_pid != (__u32)task->tgid;

		command_kernel_pid = task->tgid;
		add_task(task, RING_ADOPT, 0, 0, 0, false);
		adopt_loop(task);
		if (is_first)
			send_handlers(task);
	}
	return 0;
}

/*
 * Replaces adopt_threads without BTF. The tracer runs it with a RING_ADOPT or RING_EXIT record for
 * each thread that it sees come or go in /proc.
 */
SEC("?raw_tp")
int report_thread(const struct ring_task *seen)
{
	struct ring_task record = *seen;
	struct new_thread added = { .tid = record.head.tid, .pid = record.pid };
	struct thread_state *traced = find_thread(added.tid);

	command_kernel_pid = record.pid;
	if (record.head.kind == RING_ADOPT && !traced)
		add_thread(added.tid, added, RING_ADOPT, &record);
	if (record.head.kind == RING_EXIT && traced)
		end_thread(traced, added.tid, &record);
	return 0;
}

static __always_inline void switch_out(struct thread_state *thread, bool preempted, __u32 state)
{
	struct ring_head head = make_head(RING_SWITCH_OUT, thread);

	if (!preempted && is_stopped_by_keeper(state)) {
		head.kind = RING_PARK;
		if (thread->parked || send_bulk(&head, sizeof(head)))
			thread->parked = PARK_REACHED;
		return;
	}
	if (!sends_switches || !thread->active || is_waiting(thread))
		return;
	if (preempted || state == TASK_RUNNING)
		head.flags = RING_PREEMPTED;
	thread->switched_out = !thread->loss.hits && send_bulk(&head, sizeof(head));
	if (!thread->switched_out)
		__sync_fetch_and_add(&lost_switches, 1);
}

static __always_inline void follow_switch(__u32 previous, __u32 next, bool preempted, __u32 state)
{
	struct thread_state *thread = find_thread(previous);

	if (thread && armed)
		switch_out(thread, preempted, state);
	thread = find_thread(next);
	if (thread && thread->parked == PARK_REACHED)
		end_parking(thread);
	if (thread && thread->switched_out) {
		struct ring_head head = make_head(RING_SWITCH_IN, thread);

		thread->switched_out = false;
		bpf_ringbuf_output(&ring, &head, sizeof(head), BPF_RB_NO_WAKEUP);
	}
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *arguments)
{
	struct task_struct *previous = (void *)arguments[1], *next = (void *)arguments[2];

	follow_switch(previous->pid, next->pid, (bool)arguments[0], arguments[3]);
	return 0;
}

/* Replaces on_switch for the counters that have to be read at a switch too. */
SEC("?tp_btf/sched_switch")
int on_switch_with_counters(__u64 *arguments)
{
	struct task_struct *previous = (void *)arguments[1], *next = (void *)arguments[2];
	const struct thread_state *resumed = find_thread(next->pid);

	if (reads_pmu() && find_thread(previous->pid))
		switch_pmu(previous, false);
	if (reads_pmu() && resumed)
		switch_pmu(next, true);
	if (reads_counters(COUNTERS_MEMORY) && resumed && resumed->parked == PARK_REACHED)
		send_counters_after_parking(resumed, next);
	follow_switch(previous->pid, next->pid, (bool)arguments[0], arguments[3]);
	return 0;
}

/* Replaces on_switch without BTF. */
SEC("?raw_tp/sched_switch")
int on_plain_switch(__u64 *arguments)
{
	follow_switch(bpf_get_current_pid_tgid(), kernel_ids((void *)arguments[2]).tid,
		      (bool)arguments[0], arguments[3]);
	return 0;
}

static __always_inline __u32 take_spawn_ticket(struct thread_state *thread)
{
	__u32 ticket = thread->spawn_ticket;

	thread->spawn_ticket = 0;
	return ticket;
}

static __always_inline __u8 sharing_flags(struct task_struct *child)
{
	struct task_struct *parent = (void *)bpf_get_current_task();

	if (BPF_CORE_READ(child, mm) != BPF_CORE_READ(parent, mm))
		return 0;
	return RING_SHARES_MEMORY |
	       (arch_thread_pointer(child) == arch_thread_pointer(parent) ? RING_SHARES_TLS : 0);
}

SEC("raw_tp/sched_process_fork")
int on_fork(__u64 *arguments)
{
	struct task_struct *child = (void *)arguments[1];
	struct thread_state *thread = current_thread();

	if (!thread || (has_btf && (BPF_CORE_READ(child, flags) & PF_IO_WORKER)))
		return 0;
	struct task_ids ids = kernel_ids(child);

	add_task(child, RING_FORK, has_stubs ? sharing_flags(child) : 0, thread->tid,
		 take_spawn_ticket(thread), thread->active && ids.tid == ids.pid);
	return 0;
}

/* In an exec, a thread takes over the id of its group's leader. arguments[1] is its old id. */
SEC("raw_tp/sched_process_exec")
int on_exec(__u64 *arguments)
{
	struct thread_state *thread = find_thread(arguments[1]);

	if (thread) {
		__u32 former_tid = thread->tid, ticket = thread->spawn_ticket;

		remove_thread(thread, arguments[1]);
		add_task((void *)arguments[0], RING_EXEC, 0, former_tid, ticket, false);
	}
	return 0;
}

SEC("raw_tp/task_rename")
int on_rename(__u64 *arguments)
{
	const struct thread_state *thread = find_thread(kernel_ids((void *)arguments[0]).tid);
	struct ring_task record = { 0 };

	if (!thread)
		return 0;
	bpf_probe_read_kernel_str(record.name, sizeof(record.name), (const char *)arguments[1]);
	send_task(&record, RING_RENAME, thread);
	return 0;
}

SEC("raw_tp/sched_process_exit")
int on_exit(__u64 *arguments)
{
	struct task_struct *task = (void *)arguments[0];
	__u32 tid = bpf_get_current_pid_tgid();
	struct thread_state *thread = find_thread(tid);
	struct ring_task record = { 0 };

	/*
	 * If the tracer exits, end all waits. Nobody will answer them, and the kernel cannot remove
	 * the probes while a thread waits.
	 */
	struct wait_board *board = tid == tracer_pid ? the_board() : NULL;

	if (board)
		board->closed = true;
	if (!thread)
		return 0;
	if (has_btf && (BPF_CORE_READ(task, signal, flags) & SIGNAL_GROUP_EXIT)) {
		record.head.flags = RING_GROUP_EXIT;
		record.wait_status = BPF_CORE_READ(task, signal, group_exit_code);
	}
	bpf_get_current_comm(record.name, sizeof(record.name));
	end_thread(thread, tid, &record);
	return 0;
}
