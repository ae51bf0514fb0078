/*
 * Gives each thread its own counts of the PMU's events. The events belong to the CPUs, so a new
 * thread has them from its first instruction. They count only user mode, and so stand still
 * throughout a hit.
 */
#pragma once

#include "schema/readings.h"
#include "vmlinux/core.h"

#define PMU_READ_TRIES 3

const volatile __u32 counter_kinds; /* a bit for each enum counter_kind that a trigger reads */

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} pmu_events SEC(".maps");

struct pmu_counts {
	__u64 values[PMU_KINDS][COUNTERS_PER_KIND];
};

/* A thread has one from the first hit that reads the PMU. */
struct pmu_thread {
	/* While it runs, what to add to its CPU's counts. Otherwise its own counts. */
	struct pmu_counts offsets;
	struct pmu_counts at_hit;
	__u32 is_started;
	__u32 is_fresh;	  /* no hit has taken `at_hit` yet */
	__u32 is_for_hit; /* the current one has */
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct pmu_thread);
} pmu_threads SEC(".maps");

static __always_inline bool reads_pmu(void)
{
	return has_btf && (counter_kinds & PMU_KIND_BITS);
}

/* Adds this CPU's counts, or takes them off. */
static __always_inline void add_cpu_counts(struct pmu_counts *counts, bool subtracts)
{
	__u32 cpu = bpf_get_smp_processor_id();

#pragma unroll
	for (int kind = 0; kind < PMU_KINDS; kind++) {
		if (!(counter_kinds & 1 << (FIRST_PMU_KIND + kind)))
			continue;
#pragma unroll
		for (int event = 0; event < PMU_EVENTS_PER_KIND; event++) {
			/* Debian's 6.12 refuses bpf_perf_event_read_value() at a task switch. */
			__u64 count =
				bpf_perf_event_read(&pmu_events, PMU_EVENT_INDEX(cpu, kind, event));

			/* An error is negative, and the reading is then not shown. */
			counts->values[kind][PMU_FAILURES] += count >> 63;
			counts->values[kind][event] += subtracts ? -count : count;
		}
	}
}

static __always_inline void switch_pmu(struct task_struct *task, bool is_switched_in)
{
	struct pmu_thread *thread = bpf_task_storage_get(&pmu_threads, task, NULL, 0);

	if (thread && thread->is_started)
		add_cpu_counts(&thread->offsets, is_switched_in);
}

/* Leaves the current thread's counts for its hit. A switch in the middle spoils a reading. */
static __always_inline void read_pmu(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct pmu_thread *thread =
		bpf_task_storage_get(&pmu_threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!thread)
		return;
	thread->is_fresh = false;
#pragma nounroll
	for (int try = 0; try < PMU_READ_TRIES && !thread->is_fresh; try++) {
		__u64 switches = switch_count(task);

		if (thread->is_started) {
			thread->at_hit = thread->offsets;
			add_cpu_counts(&thread->at_hit, false);
			thread->is_fresh = switch_count(task) == switches;
		} else {
			thread->offsets = thread->at_hit = (struct pmu_counts){ 0 };
			add_cpu_counts(&thread->offsets, true);
			thread->is_started = true;
			barrier();
			thread->is_fresh = thread->is_started = switch_count(task) == switches;
		}
	}
}

/* Copies what read_pmu() has left for this hit, which may ask again after a wait. */
static __always_inline bool take_pmu(struct task_struct *task, bool is_again, void *counts)
{
	struct pmu_thread *thread = bpf_task_storage_get(&pmu_threads, task, NULL, 0);

	if (!thread)
		return false;
	thread->is_for_hit = thread->is_fresh || (is_again && thread->is_for_hit);
	thread->is_fresh = false;
	*(struct pmu_counts *)counts = thread->at_hit;
	return thread->is_for_hit;
}
