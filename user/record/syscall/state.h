/* The state of the source of system calls, which the modules of this folder share. */
#pragma once

#include "user/plan/model/kernel_functions.h"
#include "user/record/source/source.h"
#include "user/record/syscall/fault_events.h"
#include "user/record/syscall/tracepoints.h"
#include "user/values/syscalls/arguments.h"

/* What the source keeps for one of the plan's kernel functions. */
struct kernel_call {
	struct function *function;
	struct syscall_format format;
	struct value_list arguments;
	struct value_list result;
	struct function_values values;
	bool is_wanted;
	bool is_muted;
	bool is_windowed;
	bool was_seen;
	/* In the governor's period */
	uint32_t hits;
	uint64_t cost_ns;
};

struct syscall_source {
	struct source source;
	struct kernel_call *calls; /* by id; NULL without -k */
	GStringChunk *specs;
	struct syscall_tracepoints tracepoints;
	struct fault_events *faults; /* NULL if they are not wanted */
	bool has_begun;
	uint64_t tracepoint_ns; /* what a system call pays to get to BPF and back */
	uint64_t fault_ns;	/* what timing a page fault costs */
	/* BPF's totals as last read, and the unsent system calls of the governor's period */
	uint64_t timed_faults;
	uint64_t unsent_syscalls;
	uint32_t unsent_in_period;
	uint64_t faults_resumed_at; /* an earlier start may be from before the pause */
};

static inline struct kernel_call *kernel_call_of(const struct syscall_source *syscalls,
						 const struct function *function)
{
	return &syscalls->calls[kernel_function_id(function)];
}
