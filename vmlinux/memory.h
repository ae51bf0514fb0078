/* The kernel types behind /proc/PID/statm. */
#pragma once

#include "vmlinux/vmlinux.h"

#define MM_FILEPAGES 0
#define MM_ANONPAGES 1
#define MM_SHMEMPAGES 3
#define NR_MM_COUNTERS 4

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct percpu_counter {
	__s64 count;
	__s32 *counters;
};

struct uprobes_state {
	struct xol_area *xol_area;
};

struct mm_struct {
	unsigned long total_vm;
	struct percpu_counter rss_stat[NR_MM_COUNTERS];
	struct uprobes_state uprobes_state;
};

/* Before Linux 6.2 the counts are plain words, and a thread holds its latest changes back. */
struct mm_rss_stat {
	int unread;
};

struct mm_struct___before_6_2 {
	struct mm_rss_stat rss_stat;
};

struct task_rss_stat {
	int count[NR_MM_COUNTERS];
};

struct task_struct___before_6_2 {
	struct task_rss_stat rss_stat;
};

struct bpf_array {
	char value[0];
};

#pragma clang attribute pop
