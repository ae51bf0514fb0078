/* Reports which task or interrupt wakes a traced thread. */
#pragma once

#include "bpf/common.h"

#define PF_KTHREAD 0x200000

struct task_struct___with_stack {
	void *stack;
} __attribute__((preserve_access_index));

/*
 * BPF cannot ask whether it runs in an interrupt. But handlers have a stack of their own, so this
 * tests whether the tracepoint's `arguments` lie outside the task's kernel stack.
 */
static __always_inline bool is_in_interrupt(struct task_struct *task, const void *arguments)
{
	const void *pointers[] = { BPF_CORE_READ((struct task_struct___with_stack *)task, stack),
				   arguments, (void *)bpf_task_pt_regs(task) };
	__u64 addresses[3] = { 0 };

	bpf_probe_read_kernel(addresses, sizeof(addresses), pointers);
	return addresses[1] < addresses[0] || addresses[1] > addresses[2] ||
	       (!(task->flags & PF_KTHREAD) && arch_may_be_interrupted(pointers[2]));
}

/* The tracepoint may fire a moment before the thread is switched out. */
SEC("?tp_btf/sched_waking")
int on_waking(__u64 *arguments)
{
	const struct thread_state *thread = find_thread(((struct task_struct *)arguments[0])->pid);

	if (!thread || !armed || !thread->active || is_waiting(thread))
		return 0;
	struct task_struct *waker = bpf_get_current_task_btf();
	__u64 ids = bpf_get_current_pid_tgid();
	const struct thread_state *traced = find_thread(ids);
	struct ring_wakeup record = { .head = make_head(RING_WAKEUP, thread) };

	if (!ids) {
		record.head.flags = RING_WOKEN_WHILE_IDLE;
	} else if (is_in_interrupt(waker, arguments)) {
		record.head.flags = RING_WOKEN_BY_INTERRUPT;
	} else if (traced || !tracer_namespace_level) {
		/* A tracer in a pid namespace gets only the name of a waker that is not traced. */
		record.tid = traced ? traced->tid : (__u32)ids;
		record.pid = traced ? traced->pid : ids >> 32;
	}
	bpf_get_current_comm(record.name, sizeof(record.name));
	send_bulk(&record, sizeof(record));
	return 0;
}
