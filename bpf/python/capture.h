/* Finds the Python functions that the current thread is in. */
#pragma once

#include ARCH_BPF_HEADER
#include "bpf/python/walk.h"

#define PYTHON_MAX_PROCESSES 4096
#define PYTHON_THREAD_SLOTS 4096
/* A thread without Python frames searches again after this long for each step that it took. */
#define PYTHON_REST_PER_STEP_NS 10000

/* By the tracer's pid. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, PYTHON_MAX_PROCESSES);
	__type(key, __u32);
	__type(value, struct python_layout);
} python_layouts SEC(".maps");

/* What a thread's last search found. It is only a hint, since each walk checks the state. */
struct python_thread {
	__u64 state;
	__u64 rests_until;
	__u32 kernel_tid;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, PYTHON_THREAD_SLOTS);
	__type(key, __u32);
	__type(value, struct python_thread);
} python_threads SEC(".maps");

/* What gettid() gives the current thread, which may be in a container. */
static __always_inline __u32 python_own_tid(void)
{
	if (!has_btf)
		return bpf_get_current_pid_tgid();
	struct task_struct *task = bpf_get_current_task_btf();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);

	return id_at_level(pid, BPF_CORE_READ(pid, level));
}

PYTHON_STEP int python_capture_thread(struct python_capture *c, __u32 pid)
{
	const struct python_layout *layout = bpf_map_lookup_elem(&python_layouts, &pid);

	if (!c || !layout)
		return 0;
	__u32 tid = bpf_get_current_pid_tgid();
	struct python_thread *last =
		bpf_map_lookup_elem(&python_threads, &(__u32){ tid % PYTHON_THREAD_SLOTS });

	if (!last)
		return 0;
	python_begin(c, layout, python_own_tid());
	c->now = bpf_ktime_get_ns();
	c->thread = last->state;
	if (last->kernel_tid == tid && (c->thread ? python_walk(c) : c->now < last->rests_until))
		return 0;
	python_search(c);
	last->kernel_tid = tid;
	last->state = c->stack.count ? c->thread : 0;
	last->rests_until = c->now + c->steps * PYTHON_REST_PER_STEP_NS;
	return 0;
}

/* Only 64-bit builds of CPython are understood. */
static __always_inline void python_capture(struct python_capture *capture, __u32 pid)
{
	if (sizeof(arch_word) == sizeof(__u64))
		python_capture_thread(capture, pid);
}
