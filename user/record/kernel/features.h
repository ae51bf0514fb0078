/* What the kernel can do, found by trying it. BPUTRACE_WITHOUT names features to do without. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "user/base/error.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

struct kernel_features {
	bool uprobe_multi; /* one link for many probes, which sees all threads of a process */
	bool btf;	   /* with a JIT: kernel structures, task iterators and bpf_loop() */
	/*
	 * A probe's handlers run without its register_rwsem, so a site can be linked while a thread
	 * waits in it. False before Linux 6.12, and where it cannot be known.
	 */
	bool lockless_uprobes;
	uint32_t task_id_offset; /* without BTF: of the pid and tgid in a task_struct */
};

MUST_CHECK struct error *features_detect(struct kernel_features *features);

/*
 * The rest say whether a probe would harm a target, by probing bputrace itself. Each trial is made
 * once, when a target first needs the answer, since a link is slow to close.
 */

/* Whether the kernel may turn a probed five-byte NOP into a call. */
bool kernel_rewrites_nop5(void);

/* Whether a process can have the CPU keep a shadow stack. This places no probe. */
bool kernel_has_shadow_stacks(void);
/* Whether a probed call is known to push to it. */
bool kernel_keeps_shadow_stacks(void);
