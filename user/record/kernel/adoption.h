/* Tells BPF of the threads that a process already has. */
#pragma once

#include "user/record/kernel/tracer.h"

/* Follows the threads of a process, and from then on their children. Each gives a RING_ADOPT. */
MUST_CHECK struct error *adopt_process(struct tracer *tracer, int pid);
/* Runs a task iterator over one process or one thread. Returns an errno value. */
int iterate_tasks(const struct bpf_program *program, int pid, int tid);
