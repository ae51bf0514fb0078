/*
 * A stack dump is a copy of a thread's registers and stack, from which the tracer learns which
 * calls were already open when it attached. It goes through the ring, in order with the thread's
 * hits. It is taken at the thread's next hit, by a task iterator if the thread sleeps, or by a
 * timer if it runs.
 */
#pragma once

#include "bpf/common.h"
#include "schema/sample_ring.h"

/* Samples and stack dumps are to come with the kernel's part of their stacks. */
const volatile bool takes_kernel_stacks;

/*
 * The threads to dump, by the tid that the tracer sees. The program that deletes an entry sends
 * that dump, so each is sent once.
 */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_THREADS);
	__type(key, __u32);
	__type(value, __u8);
} stack_dump_requests SEC(".maps");

static __always_inline bool claim_stack_dump(const struct thread_state *thread)
{
	__u32 tid = thread->tid;

	return stack_dumps_wanted && bpf_map_lookup_elem(&stack_dump_requests, &tid) &&
	       bpf_map_delete_elem(&stack_dump_requests, &tid) == 0;
}

/* `sleeper` is the task to read, or NULL for the current one. */
static __always_inline void send_stack(const struct thread_state *thread,
				       struct task_struct *sleeper, __u64 stack_pointer)
{
	/*
	 * Start at the red zone, the 128 bytes below the stack pointer, which can hold saved
	 * registers.
	 */
	__u64 address = (stack_pointer - 128) & -(__u64)STACK_PAGE_BYTES;

	for (int i = 0; i < STACK_PAGES; i++, address += STACK_PAGE_BYTES) {
		struct ring_stack_page *page = bpf_ringbuf_reserve(&ring, sizeof(*page), 0);

		if (!page)
			return;
		page->head = make_head(RING_STACK_PAGE, thread);
		page->address = address;
		if (sleeper ? bpf_copy_from_user_task(page->bytes, STACK_PAGE_BYTES,
						      (void *)address, sleeper, 0)
			    : bpf_probe_read_user(page->bytes, STACK_PAGE_BYTES, (void *)address)) {
			bpf_ringbuf_discard(page, BPF_RB_NO_WAKEUP);
			if (i > 0)
				return;
		} else {
			bpf_ringbuf_submit(page, BPF_RB_NO_WAKEUP);
		}
	}
}

/* Reserving the record fixes the dump's position among the thread's other records. */
static __always_inline struct ring_stack_dump *reserve_stack_dump(const struct thread_state *thread,
								  const arch_word *registers)
{
	struct ring_stack_dump *dump = bpf_ringbuf_reserve(&ring, sizeof(*dump), 0);

	if (!dump)
		return NULL;
	dump->head = make_head(RING_STACK_DUMP, thread);
	bpf_probe_read_kernel(dump->registers, ARCH_REGISTER_COUNT * sizeof(arch_word), registers);
	/* On a 32-bit CPU, widen the registers in place, from the last to the first. */
	for (int i = ARCH_REGISTER_COUNT - 1; sizeof(arch_word) < sizeof(__u64) && i >= 0; i--) {
		dump->registers[i] = ((const arch_word *)dump->registers)[i];
		barrier();
	}
	return dump;
}

static __always_inline const arch_word *user_registers(struct task_struct *task)
{
	return (const arch_word *)bpf_task_pt_regs(task);
}

static __always_inline __u64 stack_pointer_in(const arch_word *registers)
{
	arch_word value = 0;

	bpf_probe_read_kernel(&value, sizeof(value), registers + ARCH_SP);
	return value;
}

/* `registers` are the current task's, in the order of pt_regs. */
static __always_inline void send_stack_dump(struct thread_state *thread, const arch_word *registers)
{
	send_stack(thread, NULL, stack_pointer_in(registers));
	struct ring_stack_dump *dump = reserve_stack_dump(thread, registers);

	thread->active = true;
	if (dump)
		bpf_ringbuf_submit(dump, BPF_RB_FORCE_WAKEUP);
}

/* `subject` is the program's context, or for STACK_OF_SLEEPER a task. */
static __always_inline void send_kernel_stack(void *subject, __u32 tid, __u64 time,
					      enum kernel_stack_origin origin)
{
	struct ring_kernel_stack *stack =
		takes_kernel_stacks && bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) <= ring_limit
			? bpf_ringbuf_reserve(&ring, sizeof(*stack), 0)
			: NULL;

	if (!stack)
		return;
	long size =
		origin == STACK_OF_SLEEPER
			? bpf_get_task_stack(subject, stack->addresses, sizeof(stack->addresses), 0)
			: bpf_get_stack(subject, stack->addresses, sizeof(stack->addresses), 0);

	stack->head = (struct ring_head){
		.kind = RING_KERNEL_STACK, .flags = origin, .tid = tid, .time = time
	};
	stack->count = size > 0 ? (__u64)size / sizeof(*stack->addresses) : 0;
	bpf_ringbuf_submit(stack, BPF_RB_NO_WAKEUP);
}

/* While a thread single-steps a probed instruction, its pc lies in the kernel's XOL page. */
static __always_inline bool is_stepping(struct task_struct *task)
{
	return BPF_CORE_READ(task, utask, active_uprobe);
}

/* Dumps a thread that is off the CPU. The dump is discarded if the thread runs meanwhile. */
SEC("iter.s/task")
int stack_dump_sleeper(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct thread_state *thread = task ? find_thread(task->pid) : NULL;

	if (!task || !thread)
		return 0;
	__u64 switches = switch_count(task);

	if (BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) || is_stepping(task))
		return 0;
	send_stack(thread, task, stack_pointer_in(user_registers(task)));
	send_kernel_stack(task, thread->tid, 0, STACK_OF_SLEEPER);
	/* Have its next switch-in sent, which ends the time off the CPU that this dump starts. */
	thread->active = true;
	thread->switched_out = true;
	thread->has_sampled_sleep = true;
	struct ring_stack_dump *dump = reserve_stack_dump(thread, user_registers(task));

	if (!dump)
		return 0;
	dump->head.flags = RING_OFF_CPU | (task->__state == TASK_RUNNING ? RING_PREEMPTED : 0);
	if (!BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) && switch_count(task) == switches &&
	    !thread->holding && claim_stack_dump(thread))
		bpf_ringbuf_submit(dump, BPF_RB_FORCE_WAKEUP);
	else
		bpf_ringbuf_discard(dump, BPF_RB_NO_WAKEUP);
	return 0;
}

/* Dumps a running thread, from a perf clock event that is bound to that thread. */
SEC("perf_event")
int stack_dump_runner(void *context __attribute__((unused)))
{
	struct thread_state *thread = current_thread();

	if (thread && !thread->holding && !is_stepping(bpf_get_current_task_btf()) &&
	    claim_stack_dump(thread))
		send_stack_dump(thread, user_registers(bpf_get_current_task_btf()));
	return 0;
}
