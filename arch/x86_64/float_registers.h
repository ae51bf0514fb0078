/* The floating-point registers of the current thread, as its last context switch saved them. */
#pragma once

#include "vmlinux/core.h"

#define ARCH_READS_FLOATS true

#define FXSAVE_BYTES 512
#define FXSAVE_XMM_OFFSET 160
#define XMM_BYTES 16
#define XSTATE_SSE 2

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

union fpregs_state {
	__u8 __padding[1];
};

struct fpstate {
	unsigned int size;
	union fpregs_state regs;
};

struct fpu {
	struct fpstate *fpstate;
};

struct thread_struct___with_fpu {
	struct fpu fpu;
};

#pragma clang attribute pop

/* Since Linux 6.16, struct fpu follows the task_struct instead of being its last member. */
static __always_inline struct fpu *fpu_of(struct task_struct *task)
{
	struct thread_struct___with_fpu *thread =
		(void *)task + bpf_core_field_offset(struct task_struct, thread);

	return bpf_core_field_exists(thread->fpu)
		       ? (void *)thread + bpf_core_field_offset(thread->fpu)
		       : (void *)task + bpf_core_type_size(struct task_struct);
}

static __always_inline bool arch_read_float(__u8 number, __u64 *word)
{
	struct fpu *fpu = fpu_of((void *)bpf_get_current_task());
	struct fpstate *state = BPF_CORE_READ(fpu, fpstate);
	char *saved = (char *)state + bpf_core_field_offset(state->regs);
	__u64 components = XSTATE_SSE;

	/* XSAVE skips a component whose registers are all zero, and says so in its header. */
	if (BPF_CORE_READ(state, size) > FXSAVE_BYTES)
		bpf_probe_read_kernel(&components, sizeof(components), saved + FXSAVE_BYTES);
	if (bpf_probe_read_kernel(word, sizeof(*word),
				  saved + FXSAVE_XMM_OFFSET + number * XMM_BYTES))
		return false;
	if (!(components & XSTATE_SSE))
		*word = 0;
	return true;
}
