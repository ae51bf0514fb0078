/* The floating-point registers of the current thread, as its last context switch saved them. */
#pragma once

#include "vmlinux/core.h"

#define ARCH_READS_FLOATS true

#define VECTOR_BYTES 16
#define SAVED_AS_SVE 2 /* enum fp_type */
#define THREAD_USES_SVE (1 << 23)
#define SVCR_STREAMING 1

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

enum fp_type {
	FP_STATE_CURRENT
};

struct user_fpsimd_state {
	__u32 fpsr;
};

struct thread_struct___vectors {
	struct {
		struct user_fpsimd_state fpsimd_state;
	} uw;
	enum fp_type fp_type;
	void *sve_state;
	unsigned int vl[2];
	__u64 svcr;
};

#pragma clang attribute pop

static __always_inline bool arch_read_float(__u8 number, __u64 *word)
{
	void *task = (void *)bpf_get_current_task();
	struct thread_struct___vectors *thread =
		task + bpf_core_field_offset(struct task_struct, thread);
	char *saved = (char *)thread + bpf_core_field_offset(thread->uw.fpsimd_state);
	__u64 stride = VECTOR_BYTES, thread_flags = 0;

	if (BPF_CORE_READ(thread, svcr) & SVCR_STREAMING)
		return false;
	/* A task starts with its thread_info, and that with its flags. */
	bpf_probe_read_kernel(&thread_flags, sizeof(thread_flags), task);
	if (bpf_core_field_exists(thread->fp_type) ? BPF_CORE_READ(thread, fp_type) == SAVED_AS_SVE
						   : thread_flags & THREAD_USES_SVE) {
		saved = BPF_CORE_READ(thread, sve_state);
		stride = BPF_CORE_READ(thread, vl[0]);
	}
	return bpf_probe_read_kernel(word, sizeof(*word), saved + number * stride) == 0;
}
