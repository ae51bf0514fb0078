/* The kernel types that bpf/ reads. CO-RE finds the real offsets at load time. */
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>

#define NSIG 64
#define PF_EXITING 0x4
#define PF_IO_WORKER 0x10
#define SIG_IGN 1
#define SIGNAL_GROUP_EXIT 0x4
#define TASK_RUNNING 0
#define TASK_TRACED 0x8

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct upid {
	int nr;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct signal_struct {
	int group_exit_code;
	unsigned int flags;
};

struct sigaction {
	void (*sa_handler)(int);
};

struct k_sigaction {
	struct sigaction sa;
};

struct sighand_struct {
	struct k_sigaction action[NSIG];
};

struct uprobe_task {
	unsigned long vaddr;
	struct uprobe *active_uprobe;
	unsigned long xol_vaddr;
};

struct thread_struct {
	unsigned long fsbase;
};

struct sched_entity {
	__u64 sum_exec_runtime;
};

struct task_struct {
	struct sched_entity se;
	unsigned int __state;
	unsigned int flags;
	int on_cpu;
	int pid;
	int tgid;
	struct pid *thread_pid;
	struct task_struct *group_leader;
	unsigned long nvcsw;
	unsigned long nivcsw;
	unsigned long min_flt;
	unsigned long maj_flt;
	char comm[16];
	struct mm_struct *mm;
	struct signal_struct *signal;
	struct sighand_struct *sighand;
	struct uprobe_task *utask;
	struct thread_struct thread;
};

struct bpf_iter__task {
	struct task_struct *task;
};

#pragma clang attribute pop
