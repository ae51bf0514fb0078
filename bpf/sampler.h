/* Copies the current thread's registers and stack on a clock, as it blocks, or at a traced call. */
#pragma once

#include "bpf/common.h"
#include "bpf/runtimes.h"
#include "bpf/turns.h"
#include "schema/hash.h"
#include "schema/sample_ring.h"

/*
 * A large local array leaves pages of a stack untouched, and BPF cannot tell those from the stack's
 * end. Until the tracer has said where that is, a gap this long counts as the end.
 */
#define MAX_GAP_BYTES (32 << 10)
/* A stack pointer further than this from the known end is on another stack. */
#define MAX_STACK_SPAN (8 << 20)
/* Within turns, the sleeps at one place in a stack are sampled at most this often. */
#define SLEEP_INTERVAL_NS 4000000
#define SLEEP_PLACE_BITS 8
#define MAX_LATE_SAMPLES 4

/* How many pages of a stack are copied at most. */
const volatile __u32 sample_pages;
/* Every sleep and pre-emption is sampled. Otherwise only some sleeps within turns are. */
const volatile bool samples_off_cpu;
/* The clock samples only long turns, and a main thread that has not been seen to wait. */
const volatile bool samples_only_turns;
/* The CPU time between two samples of on_tick(). */
const volatile __u64 tick_period_ns;

/* on_blocking() is attached, so on_turn_switch() has nothing left to do. */
__u32 samples_sleeps;
__u64 lost_samples;
__u64 sampling_ns; /* spent in taking samples, for the governor */
__u64 sleep_sampled_at[1 << SLEEP_PLACE_BITS];

/* By the tracer's tid: where the thread's stack ends. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_THREADS);
	__type(key, __u32);
	__type(value, __u64);
} stack_ends SEC(".maps");

/* The record's last member lies over the start of the capture. */
union sample_scratch {
	struct ring_sample sample;
	struct {
		__u8 before[__builtin_offsetof(struct ring_sample, runtime)];
		union runtime_capture capture;
	};
};

/* For the clock and the scheduler, which both run with interrupts off. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, union sample_scratch);
} cpu_scratch SEC(".maps");

/* A probe can be pre-empted, so it borrows an entry under its tid. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, union sample_scratch);
} call_scratch SEC(".maps");

static __always_inline union sample_scratch *scratch_of_cpu(void)
{
	return bpf_map_lookup_elem(&cpu_scratch, &(__u32){ 0 });
}

/* 0 until the tracer has said. */
static __always_inline __u64 known_stack_end(__u32 tid)
{
	const __u64 *end = bpf_map_lookup_elem(&stack_ends, &tid);

	return end ? *end : 0;
}

enum page_result {
	PAGE_SENT,
	PAGE_ABSENT,
	PAGE_LOST,
};

/* Up to `end` or the end of the page. Being global, it is verified once and not in every round. */
__noinline int send_sample_page(__u32 tid, __u32 cause, __u64 time, __u64 address, __u64 end)
{
	__u64 size = STACK_PAGE_BYTES - address % STACK_PAGE_BYTES;
	struct ring_sample_page *page = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > ring_limit
						? NULL
						: bpf_ringbuf_reserve(&ring, sizeof(*page), 0);

	if (!page)
		return PAGE_LOST;
	if (size > end - address)
		size = end - address;
	barrier_var(size);
	page->head = (struct ring_head){
		.kind = RING_SAMPLE_PAGE, .flags = cause, .tid = tid, .time = time
	};
	page->address = address;
	page->size = size;
	if (size > STACK_PAGE_BYTES || bpf_probe_read_user(page->bytes, size, (void *)address)) {
		bpf_ringbuf_discard(page, BPF_RB_NO_WAKEUP);
		return PAGE_ABSENT;
	}
	bpf_ringbuf_submit(page, BPF_RB_NO_WAKEUP);
	return PAGE_SENT;
}

/* False if the ring is full. It is global too, since a probe gets here in many states. */
__noinline int send_sample_pages(__u32 tid, __u32 cause, __u64 time, __u64 stack_pointer, __u64 end)
{
	__u64 address = stack_pointer - RED_ZONE_BYTES;
	bool is_guess = end - stack_pointer >= MAX_STACK_SPAN;

	if (is_guess)
		end = address + MAX_GAP_BYTES;
#pragma nounroll
	for (__u32 i = 0; i < sample_pages && address < end; i++) {
		int result = send_sample_page(tid, cause, time, address, end);

		if (result == PAGE_LOST)
			return false;
		address = (address | (STACK_PAGE_BYTES - 1)) + 1;
		if (is_guess && result == PAGE_SENT)
			end = address + MAX_GAP_BYTES;
	}
	return true;
}

/* The head and the registers are filled in already. */
static __always_inline bool send_sample(union sample_scratch *scratch,
					const struct thread_state *thread)
{
	struct ring_sample *sample = &scratch->sample;
	__u64 stack_end = known_stack_end(thread->tid);

	runtimes_capture(&scratch->capture, thread->pid, sample->registers, stack_end);
	bpf_probe_read_user(sample->code, sizeof(sample->code), (void *)sample->registers[ARCH_PC]);
	if (!send_sample_pages(sample->head.tid, sample->head.flags, sample->head.time,
			       sample->registers[ARCH_SP], sample->runtime.end ?: stack_end))
		return false;
	__u64 size = sizeof(scratch->before) + RUNTIME_STACK_SIZE((__u64)sample->runtime.count);

	barrier_var(size);
	return size <= sizeof(*sample) && send_bulk(sample, size);
}

static __always_inline void begin_sample(struct ring_sample *sample, struct ring_head head,
					 enum sample_cause cause)
{
	sample->head = head;
	sample->head.kind = RING_SAMPLE;
	sample->head.flags = cause;
	sample->stepped_original = sample->stepped_copy = sample->turn_start = 0;
	sample->in_kernel = sample->after_breakpoint = false;
}

static __always_inline void widen_registers(struct ring_sample *sample,
					    const volatile arch_word *registers)
{
#pragma unroll
	for (int i = ARCH_REGISTER_COUNT - 1; i >= 0; i--)
		*(volatile __u64 *)&sample->registers[i] = registers[i];
}

static __always_inline void read_user_state(struct ring_sample *sample)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct uprobe_task *probe_state = BPF_CORE_READ(task, utask);

	/* A runtime's walk needs the BPF stack, so they are widened in place. */
	bpf_probe_read_kernel(sample->registers, ARCH_REGISTER_COUNT * sizeof(arch_word),
			      (void *)bpf_task_pt_regs(task));
	if (sizeof(arch_word) < sizeof(*sample->registers))
		widen_registers(sample, (const void *)sample->registers);
	if (probe_state) {
		sample->stepped_original = BPF_CORE_READ(probe_state, vaddr);
		sample->stepped_copy = BPF_CORE_READ(probe_state, xol_vaddr);
	}
}

/* Without BTF, a thread in the kernel shows only its user pc, through the kernel's own unwinder. */
static __always_inline void read_interrupted_state(struct ring_sample *sample, void *context)
{
	__u64 user_pc = 0;

	widen_registers(sample, context);
	bpf_get_stack(context, &user_pc, sizeof(user_pc), BPF_F_USER_STACK);
	if (user_pc != sample->registers[ARCH_PC]) {
		__builtin_memset(sample->registers, 0, sizeof(sample->registers));
		sample->registers[ARCH_PC] = user_pc;
	}
}

static __always_inline bool follows_breakpoint(__u64 pc __attribute__((unused)))
{
#ifdef ARCH_PASSED_BREAKPOINT
	__u8 before = 0;

	bpf_probe_read_user(&before, sizeof(before), (void *)(pc - 1));
	return before == ARCH_PASSED_BREAKPOINT;
#else
	return false;
#endif
}

struct clock_context {
	arch_word registers[ARCH_CONTEXT_WORDS];
	__u64 period_ns;
};

/* Returns NULL if the thread is not to be sampled now. */
static __always_inline union sample_scratch *begin_clock_sample(const struct thread_state *thread)
{
	union sample_scratch *scratch = scratch_of_cpu();

	if (!scratch || is_waiting(thread))
		return NULL;
	struct ring_sample *sample = &scratch->sample;
	const struct loop_state *loop = loop_of(thread);

	begin_sample(sample, make_head(RING_SAMPLE, thread), CAUSE_CLOCK);
	if (loop)
		sample->turn_start = loop->turn.start;
	if (samples_only_turns &&
	    (loop ? !sample->turn_start || sample->head.time - sample->turn_start < LONG_TURN_NS
		  : thread->tid != thread->pid))
		return NULL;
	return scratch;
}

static __always_inline void end_clock_sample(union sample_scratch *scratch,
					     const struct thread_state *thread)
{
	if (!send_sample(scratch, thread))
		__sync_fetch_and_add(&lost_samples, 1);
	__sync_fetch_and_add(&sampling_ns, bpf_ktime_get_ns() - scratch->sample.head.time);
}

SEC("?perf_event")
int on_clock(struct clock_context *context)
{
	const struct thread_state *thread = armed ? current_thread() : NULL;
	union sample_scratch *scratch = thread ? begin_clock_sample(thread) : NULL;

	if (!scratch)
		return 0;
	struct ring_sample *sample = &scratch->sample;

	if (has_btf)
		read_user_state(sample);
	else
		read_interrupted_state(sample, context);
	sample->period_ns = context->period_ns;
	sample->in_kernel = context->registers[ARCH_PC] != sample->registers[ARCH_PC];
	sample->after_breakpoint =
		sample->in_kernel && follows_breakpoint(sample->registers[ARCH_PC]);
	end_clock_sample(scratch, thread);
	return 0;
}

/*
 * Takes the place of on_clock at low rates. A thread's own clock has to be stopped and started at
 * each of its context switches, which in a virtual machine costs microseconds. The timers that
 * interrupt it anyway, above all the scheduler's tick, cost nothing more.
 */
SEC("?tp_btf/hrtimer_expire_exit")
int on_tick(void *arguments __attribute__((unused)))
{
	struct thread_state *thread = armed ? current_thread() : NULL;

	if (!thread)
		return 0;
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 cpu_ns = task->se.sum_exec_runtime;

	if (cpu_ns < thread->sample_due)
		return 0;
	/* The samples that a thread has missed by running between ticks are made up, within reason.
	 */
	if (cpu_ns - thread->sample_due > MAX_LATE_SAMPLES * tick_period_ns)
		thread->sample_due = cpu_ns;
	thread->sample_due += tick_period_ns;
	union sample_scratch *scratch = begin_clock_sample(thread);

	if (!scratch)
		return 0;
	struct ring_sample *sample = &scratch->sample;

	read_user_state(sample);
	sample->period_ns = tick_period_ns;
	sample->in_kernel = arch_syscall_number((const void *)bpf_task_pt_regs(task)) >= 0;
	sample->after_breakpoint = follows_breakpoint(sample->registers[ARCH_PC]);
	end_clock_sample(scratch, thread);
	return 0;
}

/* It goes out even from a full ring, but only after a stack that did. Returns whether it went. */
static __always_inline bool send_if_off_cpu(const struct thread_state *thread, __u8 kind)
{
	if (!thread->has_sampled_sleep)
		return false;
	struct ring_head head = make_head(kind, thread);

	return bpf_ringbuf_output(&ring, &head, sizeof(head), BPF_RB_NO_WAKEUP) == 0;
}

static __always_inline void follow_switch_in(struct thread_state *thread)
{
	turn_switch_in(thread);
	if (send_if_off_cpu(thread, RING_SAMPLE_RESUME))
		thread->has_sampled_sleep = false;
}

/* How long a sleep will be is not known yet, so a rare one must not lose out to a frequent one. */
static __always_inline bool is_sleep_due(__u64 stack_pointer)
{
	__u64 *last = &sleep_sampled_at[hash_mix(0, stack_pointer) >> (64 - SLEEP_PLACE_BITS)];
	__u64 now = bpf_ktime_get_ns();

	if (now - *last < SLEEP_INTERVAL_NS)
		return false;
	*last = now;
	return true;
}

struct switch_out {
	struct thread_state *thread; /* NULL if the switch is of no interest */
	__u64 stack_pointer;
	__u64 turn_start;
	bool blocks;
};

/* Doing this twice for one switch does no harm. */
static __always_inline struct switch_out follow_turns(__u64 *arguments)
{
	struct task_struct *previous = (void *)arguments[1], *next = (void *)arguments[2];
	struct thread_state *thread = armed ? find_thread(next->pid) : NULL;

	if (thread)
		follow_switch_in(thread);
	thread = armed ? find_thread(previous->pid) : NULL;
	if (!thread || is_waiting(thread) || is_stopped_by_keeper(previous->__state))
		return (struct switch_out){ 0 };
	bool blocks = !(bool)arguments[0] && previous->__state != TASK_RUNNING;
	__u64 stack_pointer = ((const volatile arch_word *)bpf_task_pt_regs(previous))[ARCH_SP];

	return (struct switch_out){ thread, stack_pointer,
				    turn_switch_out(thread, blocks, stack_pointer), blocks };
}

/* Stands in while on_blocking() is being verified, so that the first turns are timed too. */
SEC("?tp_btf/sched_switch")
int on_turn_switch(__u64 *arguments)
{
	if (!samples_sleeps)
		follow_turns(arguments);
	return 0;
}

SEC("?tp_btf/sched_switch")
int on_blocking(__u64 *arguments)
{
	struct switch_out out = follow_turns(arguments);
	struct thread_state *thread = out.thread;
	union sample_scratch *scratch = thread ? scratch_of_cpu() : NULL;

	if (!scratch ||
	    !(samples_off_cpu || (out.blocks && out.turn_start && is_sleep_due(out.stack_pointer))))
		return 0;
	begin_sample(&scratch->sample, make_head(RING_SAMPLE, thread),
		     out.blocks ? CAUSE_BLOCKING : CAUSE_PREEMPTION);
	read_user_state(&scratch->sample);
	scratch->sample.in_kernel = out.blocks;
	scratch->sample.turn_start = out.turn_start;
	if (send_sample(scratch, thread))
		thread->has_sampled_sleep = true;
	else
		__sync_fetch_and_add(&lost_samples, 1);
	__sync_fetch_and_add(&sampling_ns, bpf_ktime_get_ns() - scratch->sample.head.time);
	return 0;
}

SEC("?tp_btf/sched_wakeup")
int on_woken(__u64 *arguments)
{
	const struct thread_state *thread =
		armed ? find_thread(((struct task_struct *)arguments[0])->pid) : NULL;

	if (!thread)
		return 0;
	turn_wake(thread);
	send_if_off_cpu(thread, RING_SAMPLE_WOKEN);
	return 0;
}

/* Sends the stack at a probe, ahead of its hit. The collector notices one that is missing. */
static __always_inline void capture_call_stack(const struct thread_state *thread,
					       const struct ring_head *hit, const __u64 *registers)
{
	const union sample_scratch *any = scratch_of_cpu();
	__u32 tid = thread->tid;

	if (!any || bpf_map_update_elem(&call_scratch, &tid, any, BPF_ANY))
		return;
	union sample_scratch *scratch = bpf_map_lookup_elem(&call_scratch, &tid);

	if (scratch) {
		begin_sample(&scratch->sample, *hit, CAUSE_CALL);
		__builtin_memcpy(scratch->sample.registers, registers,
				 ARCH_REGISTER_COUNT * sizeof(*registers));
		send_sample(scratch, thread);
	}
	bpf_map_delete_elem(&call_scratch, &tid);
}
