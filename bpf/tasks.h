/* Follows traced threads through the scheduler, forks, execs and exits. */
#pragma once

#include "bpf/common.h"

/* The id that the tracer knows a task by: it may itself run in a container. */
static __always_inline __u32 visible_id(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	char *numbers = (char *)pid + bpf_core_field_offset(pid->numbers);
	__u32 id = 0;

	bpf_probe_read_kernel(&id, sizeof(id),
			      numbers + tracer_namespace_level * bpf_core_type_size(struct upid));
	return id;
}

static __always_inline void send_task(struct ring_task *record, __u8 kind,
				      const struct thread_state *thread, const char *name)
{
	__u8 flags = record->head.flags;

	record->head = make_head(kind, thread);
	record->head.flags = flags;
	record->pid = thread->pid;
	bpf_probe_read_kernel_str(record->name, sizeof(record->name), name);
	if (!send_urgent(record, sizeof(*record)))
		__sync_fetch_and_add(&lost_task_records, 1);
}

static __always_inline void add_thread(struct task_struct *task, __u8 kind, __u32 former_tid,
				       bool active)
{
	struct thread_state thread = { .tid = visible_id(task),
				       .pid = visible_id(task->group_leader),
				       .active = active };
	struct ring_task record = { .former_tid = former_tid };
	__u32 key = task->pid;

	if (bpf_map_update_elem(&threads, &key, &thread, BPF_ANY))
		__sync_fetch_and_add(&lost_task_records, 1);
	else
		send_task(&record, kind, &thread, task->comm);
}

/* The loss goes out even from a full ring, since no hit will follow to carry it. */
static __always_inline void remove_thread(struct thread_state *thread, __u32 key)
{
	if (thread->loss.hits && !send_urgent(&thread->loss, sizeof(thread->loss)))
		__sync_fetch_and_add(&lost_task_records, 1);
	bpf_map_delete_elem(&threads, &key);
}

/* The tracer runs this over the threads of one process. */
SEC("iter/task")
int adopt_threads(struct bpf_iter__task *context)
{
	struct task_struct *tracer = bpf_get_current_task_btf();
	struct task_struct *task = context->task;

	tracer_pid = tracer->tgid;
	tracer_namespace_level = tracer->thread_pid->level;
	if (task && !(task->flags & (PF_EXITING | PF_IO_WORKER)) && !find_thread(task->pid))
		add_thread(task, RING_ADOPT, 0, false);
	return 0;
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *arguments)
{
	struct task_struct *previous = (void *)arguments[1], *next = (void *)arguments[2];
	struct thread_state *thread = find_thread(previous->pid);

	if (thread && armed && thread->active && !thread->holding) {
		struct ring_head head = make_head(RING_SWITCH_OUT, thread);

		if ((bool)arguments[0] || previous->__state == TASK_RUNNING)
			head.flags = RING_PREEMPTED;
		thread->switched_out = !thread->loss.hits && send_bulk(&head, sizeof(head));
		if (!thread->switched_out)
			__sync_fetch_and_add(&lost_switches, 1);
	}
	thread = find_thread(next->pid);
	if (thread && thread->switched_out) {
		struct ring_head head = make_head(RING_SWITCH_IN, thread);

		thread->switched_out = false;
		bpf_ringbuf_output(&ring, &head, sizeof(head), BPF_RB_NO_WAKEUP);
	}
	return 0;
}

SEC("tp_btf/sched_process_fork")
int on_fork(__u64 *arguments)
{
	struct task_struct *parent = (void *)arguments[0], *child = (void *)arguments[1];
	const struct thread_state *thread = find_thread(parent->pid);

	if (thread && !(child->flags & PF_IO_WORKER))
		add_thread(child, RING_FORK, thread->tid,
			   thread->active && child->pid == child->tgid);
	return 0;
}

/* A thread that is not the main one takes over the main one's id in an exec. */
SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *arguments)
{
	struct thread_state *thread = find_thread(arguments[1]);

	if (thread) {
		__u32 former_tid = thread->tid;

		remove_thread(thread, arguments[1]);
		add_thread((void *)arguments[0], RING_EXEC, former_tid, false);
	}
	return 0;
}

SEC("tp_btf/task_rename")
int on_rename(__u64 *arguments)
{
	const struct thread_state *thread = find_thread(((struct task_struct *)arguments[0])->pid);
	struct ring_task record = { 0 };

	if (thread)
		send_task(&record, RING_RENAME, thread, (const char *)arguments[1]);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int on_exit(__u64 *arguments)
{
	struct task_struct *task = (void *)arguments[0];
	struct thread_state *thread = find_thread(task->pid);
	struct ring_task record = { 0 };

	/* Nobody will answer, and the kernel cannot remove the probes while a thread waits. */
	if ((__u32)task->pid == tracer_pid)
		tracer_gone = true;
	if (!thread)
		return 0;
	struct thread_state last = *thread;

	remove_thread(thread, task->pid);
	record.head.flags = task->signal->flags & SIGNAL_GROUP_EXIT ? RING_GROUP_EXIT : 0;
	record.former_tid = record.head.flags ? task->signal->group_exit_code : 0;
	send_task(&record, RING_EXIT, &last, task->comm);
	return 0;
}
