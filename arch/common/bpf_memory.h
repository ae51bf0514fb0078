/* Reads the traced process's memory from a sleepable BPF program. */
#pragma once

#include "vmlinux/core.h"

/*
 * Defines arch_read_word() for a CPU whose words have this type. It returns 0 on failure. It may
 * fault a page in, as the probed instruction is about to.
 */
#define DEFINE_READ_WORD(type)                                            \
	static __always_inline __u64 arch_read_word(__u64 address)        \
	{                                                                 \
		type word = 0;                                            \
                                                                          \
		bpf_copy_from_user(&word, sizeof(word), (void *)address); \
		return word;                                              \
	}
