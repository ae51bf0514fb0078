/* Reads the first three numbers of /proc/PID/statm. */
#pragma once

#include "schema/readings.h"
#include "vmlinux/core.h"
#include "vmlinux/memory.h"

#define MAX_CPUS 8192

/* It holds nothing. Its addresses show where each CPU's copy of any per-CPU variable lies. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} cpu_landmark SEC(".maps");

struct cpu_sum {
	__u64 distance; /* from the landmark to the counter */
	__s64 sum;
};

/* The verifier allows no arithmetic on a map's addresses, but it does on a copy of their bytes. */
static __always_inline __u64 address_as_number(const void *pointer)
{
	__u64 number = 0;

	bpf_probe_read_kernel(&number, sizeof(number), &pointer);
	return number;
}

static long add_cpu_share(__u32 cpu, struct cpu_sum *total)
{
	const void *landmark = bpf_map_lookup_percpu_elem(&cpu_landmark, &(__u32){ 0 }, cpu);
	__s32 share = 0;

	if (!landmark)
		return true;
	bpf_probe_read_kernel(&share, sizeof(share),
			      (void *)(address_as_number(landmark) + total->distance));
	total->sum += share;
	return false;
}

/* Each CPU holds back 32 pages or more, so the shared count alone would hide small changes. */
static __always_inline __s64 sum_over_cpus(const struct percpu_counter *counter)
{
	__u64 landmark = 0;

	bpf_probe_read_kernel(&landmark, sizeof(landmark),
			      (void *)(address_as_number(&cpu_landmark) +
				       bpf_core_field_offset(struct bpf_array, value)));
	struct cpu_sum total = { .sum = BPF_CORE_READ(counter, count) };

	/* A kernel for one CPU has no shares. */
	if (!bpf_core_field_exists(counter->counters))
		return total.sum;
	total.distance = (__u64)BPF_CORE_READ(counter, counters) - landmark;
	bpf_loop(MAX_CPUS, add_cpu_share, &total, 0);
	return total.sum;
}

static __always_inline __s64 count_before_6_2(const struct task_struct___before_6_2 *task,
					      const struct mm_struct___before_6_2 *mm, int member)
{
	long count = 0;

	bpf_probe_read_kernel(&count, sizeof(count), (const long *)&mm->rss_stat + member);
	if (bpf_core_field_exists(task->rss_stat))
		count += BPF_CORE_READ(task, rss_stat.count[member]);
	return count;
}

static __always_inline __u64 resident_pages(struct task_struct *task, struct mm_struct *mm,
					    int member)
{
	__s64 count;

	if (bpf_core_type_exists(struct mm_rss_stat))
		count = count_before_6_2((void *)task, (void *)mm, member);
	else
		count = sum_over_cpus((void *)mm + bpf_core_field_offset(mm->rss_stat) +
				      member * bpf_core_type_size(struct percpu_counter));
	return count > 0 ? count : 0;
}

/* Returns false if the kernel keeps these counts in some other way. */
static __always_inline bool read_memory_use(struct task_struct *task, __u64 *pages)
{
	struct mm_struct *mm = BPF_CORE_READ(task, mm);

	if (!bpf_core_type_exists(struct mm_rss_stat) &&
	    !bpf_core_field_exists(mm->rss_stat[0].count))
		return false;
	pages[0] = BPF_CORE_READ(mm, total_vm);
	pages[2] = resident_pages(task, mm, MM_FILEPAGES) + resident_pages(task, mm, MM_SHMEMPAGES);
	pages[1] = pages[2] + resident_pages(task, mm, MM_ANONPAGES);
	return true;
}
