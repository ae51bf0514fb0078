/* What BPF code needs to read the kernel: its types, libbpf's helpers, and whether CO-RE works. */
#pragma once

#include "vmlinux/vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

/*
 * Without BTF nothing may read a kernel structure or call bpf_loop(). The verifier drops the
 * branches that this constant rules out, so a test of it is all the guard that such code needs.
 */
const volatile bool has_btf;

/* A task has an id in each pid namespace from the initial one, at level 0, down to its own. */
static __always_inline __u32 id_at_level(struct pid *pid, __u32 level)
{
	char *numbers = (char *)pid + bpf_core_field_offset(pid->numbers);
	__u32 id = 0;

	bpf_probe_read_kernel(&id, sizeof(id), numbers + level * bpf_core_type_size(struct upid));
	return id;
}

static __always_inline __u64 switch_count(struct task_struct *task)
{
	return BPF_CORE_READ(task, nvcsw) + BPF_CORE_READ(task, nivcsw);
}
