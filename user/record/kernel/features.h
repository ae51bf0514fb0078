/* What the kernel can do, found by trying it. BPUTRACE_WITHOUT names features to do without. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "user/base/error.h"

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

enum feature {
	FEATURE_UPROBE_MULTI,
	FEATURE_BTF,
	FEATURE_LOCKLESS_UPROBES,
	FEATURE_NOP5_PROBES, /* these two are tried later, if at all; see trials.h */
	FEATURE_SHADOW_STACK_CALLS,
};

/* Whether BPUTRACE_WITHOUT names it. */
bool feature_is_left_out(enum feature feature);
/* Probes this process with an empty program. Returns a link, or a negated errno value. */
int features_link_idle_probe(const char *path, uint64_t offset);
