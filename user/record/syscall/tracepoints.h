/* The links of the two programs that every system call passes, wanted or not. */
#pragma once

#include "user/record/kernel/tracer.h"

struct syscall_tracepoints {
	int links[2];
	unsigned count; /* 0 while they are detached */
	uint64_t attached_at;
};

/* Attaches whichever entry program was loaded. */
MUST_CHECK struct error *syscall_tracepoints_attach(struct syscall_tracepoints *tracepoints,
						    const struct tracer_bpf *bpf);
void syscall_tracepoints_detach(struct syscall_tracepoints *tracepoints);
