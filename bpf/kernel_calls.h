/* Reports the system calls and the slow page faults of traced threads, for -k. */
#pragma once

#include "bpf/kernel/descriptors.h"
#include "bpf/probe.h"

#define TASK_SLEEPING 3 /* TASK_INTERRUPTIBLE and TASK_UNINTERRUPTIBLE */
/* A total that all CPUs added to at each event would cost more than the event. */
#define COUNT_BATCH 16

/* The skeleton's users would all need the type of a struct syscall_spec, so these are its bytes. */
__u8 syscall_specs[SYSCALL_IDS][sizeof(struct syscall_spec)];
__u64 lost_kernel_calls;
__u64 unsent_syscalls;
__u64 timed_faults;

static __always_inline void count_in_batches(__u8 *own, __u64 *total)
{
	if (++*own % COUNT_BATCH == 0)
		__sync_fetch_and_add(total, COUNT_BATCH);
}

static __always_inline __u32 syscall_id(unsigned long number)
{
	return number < OTHER_SYSCALL ? number : OTHER_SYSCALL;
}

static __always_inline struct syscall_spec spec_of(__u64 id)
{
	barrier_var(id);
	return *(const struct syscall_spec *)syscall_specs[id % SYSCALL_IDS];
}

static __always_inline __u16 time_since(__u64 start)
{
	__u64 ns = bpf_ktime_get_ns() - start;

	return ns < 0xffff ? ns : 0xffff;
}

static __always_inline void lose_kernel_call(struct thread_state *thread)
{
	thread->lost_kernel_calls++;
	__sync_fetch_and_add(&lost_kernel_calls, 1);
}

/* Sends what has to precede a kernel call's record. Returns false if the ring is too full. */
static __always_inline bool send_preceding(struct thread_state *thread)
{
	if (has_stubs && thread->trap.ring)
		send_position(thread, TRAP_FOR_HIT);
	return report_loss(thread);
}

static __always_inline __u64 argument_at(const struct ring_syscall *record, __u64 position)
{
	__u64 index = position - 1;

	barrier_var(index);
	return index < SYSCALL_ARGUMENTS ? record->arguments[index] : 0;
}

/* `sleeper` is the task to read, or NULL for the current one. */
static __always_inline void copy_bytes(struct ring_buffer_copy *copy, __u64 address, __u64 size,
				       struct task_struct *sleeper)
{
	barrier_var(size);
	if (size <= MAX_PATH_BYTES + 1 &&
	    !(sleeper ? bpf_copy_from_user_task(copy->bytes, size, (void *)address, sleeper, 0)
		      : bpf_probe_read_user(copy->bytes, size, (void *)address)))
		copy->length = size;
}

static __always_inline void copy_path(struct ring_buffer_copy *copy, __u64 address,
				      struct task_struct *sleeper)
{
	if (!sleeper) {
		long size =
			bpf_probe_read_user_str(copy->bytes, MAX_PATH_BYTES + 2, (void *)address);

		copy->length = size > 0 ? size - 1 : -1;
		return;
	}
	/* No helper stops at the end of another task's string, and the next page may be unmapped.
	 */
	copy_bytes(copy, address, MAX_PATH_BYTES + 1, sleeper);
	if (copy->length < 0)
		copy_bytes(copy, address, STACK_PAGE_BYTES - address % STACK_PAGE_BYTES, sleeper);
}

static __always_inline void copy_buffers(struct ring_syscall *record, struct syscall_spec spec,
					 struct task_struct *sleeper)
{
	record->buffers[0].length = record->buffers[1].length = -1;
	if (spec.buffers[0])
		copy_path(&record->buffers[0], argument_at(record, spec.buffers[0]), sleeper);
	if (spec.flags & SYSCALL_HAS_ADDRESS)
		copy_bytes(&record->buffers[1], argument_at(record, spec.buffers[1]),
			   (__u32)argument_at(record, spec.buffers[1] + 1), sleeper);
	else if (spec.buffers[1])
		copy_path(&record->buffers[1], argument_at(record, spec.buffers[1]), sleeper);
}

struct syscall_start {
	const struct ring_head *head;
	const arch_word *registers;
	const void *task;
	struct task_struct *sleeper;
	unsigned long number;
	__u32 id;
	struct syscall_spec spec;
};

/* `size` has to be a constant. */
static __always_inline struct ring_syscall *reserve_sized(const struct syscall_start *start,
							  __u64 size)
{
	static const __u8 places[SYSCALL_ARGUMENTS] = ARCH_SYSCALL_ARGUMENTS;
	struct ring_syscall *record = bpf_ringbuf_reserve(&ring, size, 0);

	if (!record)
		return NULL;
	record->head = *start->head;
	record->id = start->id;
	record->cost_ns = record->lost = record->goroutine = 0;
#pragma unroll
	for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
		record->arguments[i] = start->registers[places[i]];
	if (start->id == OTHER_SYSCALL)
		record->arguments[0] = start->number;
	if (size > __builtin_offsetof(struct ring_syscall, descriptor) && has_btf &&
	    start->spec.descriptor)
		describe_descriptor(&record->descriptor, start->task,
				    argument_at(record, start->spec.descriptor));
	if (size == sizeof(*record))
		copy_buffers(record, start->spec, start->sleeper);
	return record;
}

/* Returns a record that is filled in, or NULL. `sleeper` is NULL for the current task. */
static __always_inline struct ring_syscall *reserve_syscall(const struct ring_head *head,
							    const arch_word *registers,
							    struct task_struct *sleeper,
							    unsigned long number)
{
	const void *task = sleeper ?: (void *)bpf_get_current_task();
	__u32 id = arch_is_foreign_syscall(registers, task) ? OTHER_SYSCALL : syscall_id(number);
	struct syscall_start start = { head, registers, task, sleeper, number, id, spec_of(id) };

	if (start.spec.buffers[0] || start.spec.buffers[1])
		return reserve_sized(&start, sizeof(struct ring_syscall));
	if (start.spec.descriptor)
		return reserve_sized(&start, __builtin_offsetof(struct ring_syscall, buffers));
	return reserve_sized(&start, __builtin_offsetof(struct ring_syscall, descriptor));
}

/* This and the capture of a stack each need most of the BPF stack, so neither is inlined. */
static __noinline void send_syscall(struct thread_state *thread, const struct ring_head *head,
				    const void *saved_registers, unsigned long number)
{
	arch_word registers[ARCH_SYSCALL_WORDS];

	if (!send_preceding(thread))
		return lose_kernel_call(thread);
	__u64 filled = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);

	bpf_probe_read_kernel(registers, sizeof(registers), saved_registers);
	struct ring_syscall *record =
		filled > ring_limit ? NULL : reserve_syscall(head, registers, NULL, number);

	if (!record)
		return lose_kernel_call(thread);
	record->goroutine = goroutine_in(thread, registers);
	record->lost = thread->lost_kernel_calls;
	thread->lost_kernel_calls = 0;
	thread->is_in_syscall = thread->active = true;
	record->cost_ns = time_since(head->time);
	bpf_ringbuf_submit(record, bulk_wake_flag(filled));
}

/* The keeper has a thread make system calls to set up its stubs. */
static __always_inline bool is_keepers_call(const struct thread_state *thread)
{
	const struct wait_board *board = has_keeper ? the_board() : NULL;

	return board && board->borrowed_thread == thread->tid;
}

static __noinline void capture_syscall_stack(struct thread_state *thread,
					     const struct ring_head *head,
					     const void *saved_registers)
{
	bpf_probe_read_kernel(thread->registers, ARCH_REGISTER_COUNT * sizeof(arch_word),
			      saved_registers);
#pragma unroll
	for (int i = ARCH_REGISTER_COUNT - 1; sizeof(arch_word) < sizeof(__u64) && i >= 0; i--)
		*(volatile __u64 *)&thread->registers[i] =
			((const volatile arch_word *)thread->registers)[i];
	capture_call_stack(thread, head, thread->registers);
}

/* It runs for every system call on the machine. */
static __always_inline int enter_syscall(const __u64 *arguments, bool with_stack)
{
	__u8 flags = spec_of(syscall_id(arguments[1])).flags;
	struct thread_state *thread = (flags & SYSCALL_WANTED) && armed ? current_thread() : NULL;

	if (!thread || is_keepers_call(thread))
		return 0;
	struct ring_head head = make_head(RING_SYSCALL, thread);

	if (with_stack && (flags & SYSCALL_WANTS_STACK))
		capture_syscall_stack(thread, &head, (void *)arguments[0]);
	send_syscall(thread, &head, (void *)arguments[0], arguments[1]);
	return 0;
}

SEC("?raw_tp/sys_enter")
int on_kernel_entry(const __u64 *arguments)
{
	return enter_syscall(arguments, false);
}

/* Loaded instead for the stack trigger, which is slow to verify. */
SEC("?raw_tp/sys_enter")
int on_kernel_entry_with_stack(const __u64 *arguments)
{
	return enter_syscall(arguments, true);
}

/* The return of a call that was sent goes out even above ring_limit. */
SEC("?raw_tp/sys_exit")
int on_kernel_return(const __u64 *arguments)
{
	struct thread_state *thread = current_thread();

	if (!thread)
		return 0;
	if (!thread->is_in_syscall) {
		count_in_batches(&thread->unsent_syscalls, &unsent_syscalls);
		return 0;
	}
	thread->is_in_syscall = false;
	struct ring_head head = make_head(RING_SYSCALL_RETURN, thread);
	struct ring_syscall_return *record =
		armed ? bpf_ringbuf_reserve(&ring, sizeof(*record), 0) : NULL;

	if (!record)
		return 0;
	record->head = head;
	record->result = arguments[1];
	record->cost_ns = time_since(head.time);
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
	return 0;
}

/* Sends the system call that a thread sleeps in. Nothing is sent if the thread runs meanwhile. */
SEC("?iter.s/task")
int find_open_syscall(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct thread_state *thread = task ? find_thread(task->pid) : NULL;
	arch_word registers[ARCH_SYSCALL_WORDS];

	if (!task || !thread)
		return 0;
	__u64 switches = switch_count(task);

	if (BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) || !(task->__state & TASK_SLEEPING))
		return 0;
	bpf_probe_read_kernel(registers, sizeof(registers), user_registers(task));
	long number = arch_syscall_number(registers);
	struct ring_head head = make_head(RING_SYSCALL, thread);

	if (number < 0 || !(spec_of(syscall_id(number)).flags & SYSCALL_WANTED))
		return 0;
	head.flags = RING_BEGAN_EARLIER;
	struct ring_syscall *record = reserve_syscall(&head, registers, task, number);

	if (!record)
		return 0;
	/* The tracer ignores a return whose call it has not seen. */
	thread->is_in_syscall = true;
	if (!BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) && switch_count(task) == switches)
		bpf_ringbuf_submit(record, BPF_RB_FORCE_WAKEUP);
	else
		bpf_ringbuf_discard(record, BPF_RB_NO_WAKEUP);
	return 0;
}

/* The kernel counts a fault in one perf event as it starts, and in one of two more as it ends. */
struct fault_context {
	arch_word registers[ARCH_CONTEXT_WORDS];
	__u64 period;
	__u64 address;
};

SEC("?perf_event")
int on_fault(void *context __attribute__((unused)))
{
	struct thread_state *thread = current_thread();

	if (!thread)
		return 0;
	thread->fault_start = bpf_ktime_get_ns();
	count_in_batches(&thread->timed_faults, &timed_faults);
	return 0;
}

static __always_inline int end_fault(const struct fault_context *context, __u8 flags)
{
	struct thread_state *thread = current_thread();

	if (!thread || !thread->fault_start)
		return 0;
	struct ring_page_fault record = {
		make_head(RING_PAGE_FAULT, thread), thread->fault_start,	 context->address,
		context->registers[ARCH_PC],	    context->registers[ARCH_SP], 0
	};

	thread->fault_start = 0;
	record.head.flags = flags;
	if (!armed || (!flags && record.head.time - record.start < SLOW_FAULT_NS))
		return 0;
	record.goroutine = goroutine_in(thread, context->registers);
	if (!(send_preceding(thread) && send_bulk(&record, sizeof(record))))
		lose_kernel_call(thread);
	return 0;
}

SEC("?perf_event")
int on_minor_fault_end(const struct fault_context *context)
{
	return end_fault(context, 0);
}

SEC("?perf_event")
int on_major_fault_end(const struct fault_context *context)
{
	return end_fault(context, RING_MAJOR_FAULT);
}
