/* Tells BPF of the threads that a process already has. */
#pragma once

struct bpf_program;
struct tracer_bpf;

/* Each returns an errno value. */
int adopt_by_iterator(const struct tracer_bpf *bpf, int pid);
int adopt_from_proc(const struct tracer_bpf *bpf, int pid);
/* Runs a task iterator over one process or one thread. */
int iterate_tasks(const struct bpf_program *program, int pid, int tid);
