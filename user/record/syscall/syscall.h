/* The source of system calls and slow page faults, for -k. */
#pragma once

#include "user/record/source/source.h"

extern const struct source_ops syscall_source_ops;

/* For tracer_options.configure: turns on the programs that the plan needs. */
void syscall_source_configure(const struct plan *plan, struct tracer_bpf *bpf);
