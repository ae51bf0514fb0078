/* Programs that find out what the kernel can do. Each is loaded alone. */
#include "vmlinux/vmlinux.h"

#include <bpf/bpf_helpers.h>

__u64 task_ids;
__u32 task_words[1024];

SEC("?uprobe.s")
int try_uprobe(void *context __attribute__((unused)))
{
	return 0;
}

static long stop_at_once(__u32 index __attribute__((unused)), void *context __attribute__((unused)))
{
	return 1;
}

/* A callback needs the JIT, which 32-bit Arm's does not offer. */
SEC("?tp_btf/sched_switch")
int try_btf(void *context __attribute__((unused)))
{
	bpf_loop(1, stop_at_once, NULL, 0);
	return 0;
}

SEC("?raw_tp")
int copy_own_task(void *context __attribute__((unused)))
{
	task_ids = bpf_get_current_pid_tgid();
	bpf_probe_read_kernel(task_words, sizeof(task_words), (void *)bpf_get_current_task());
	return 0;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
