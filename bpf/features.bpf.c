/* Feature probes. The tracer loads each program alone, to see whether the kernel accepts it. */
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

/*
 * Tries BTF and bpf_loop(). A callback needs support from the JIT, which 32-bit Arm's lacks. It is
 * no tp_btf program, since libbpf would parse all of the kernel's BTF to load that.
 */
SEC("?raw_tp")
int try_btf(void *context __attribute__((unused)))
{
	bpf_loop(1, stop_at_once, NULL, 0);
	return !bpf_get_current_task_btf();
}

/* Without BTF, the tracer searches this copy of its task_struct for its own pid and tgid. */
SEC("?raw_tp")
int copy_own_task(void *context __attribute__((unused)))
{
	task_ids = bpf_get_current_pid_tgid();
	bpf_probe_read_kernel(task_words, sizeof(task_words), (void *)bpf_get_current_task());
	return 0;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
